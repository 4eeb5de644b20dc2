{{- $isHetzner := eq .Values.cloudProvider "hcloud" -}}
{{- $secret := .Values.secretName | default (ternary "hcloud" "cloud-config" $isHetzner) -}}
{{- $repository := required "Set image.repository to where you have pushed the image of deploy/Dockerfile." .Values.image.repository -}}
apiVersion: apps/v1
kind: Deployment
metadata: { name: mooring-{{ .Values.cloudProvider }}, namespace: {{ .Release.Namespace }} }
spec:
  # A host has the port only once, so a second replica waits for a second Node.
  replicas: {{ .Values.replicas }}
  strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } }
  selector:
    matchLabels: {{ include "mooring.labels" . }}
  template:
    metadata:
      labels: {{ include "mooring.labels" . }}
    spec:
      serviceAccountName: mooring
      priorityClassName: system-cluster-critical
      # The pod network and the cluster's DNS both wait for this controller, so it must need neither.
      hostNetwork: true
      dnsPolicy: Default
      {{- with .Values.nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      tolerations:
        - { key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists }
        - { key: node.kubernetes.io/not-ready, operator: Exists, effect: NoSchedule }
        - { key: node.kubernetes.io/network-unavailable, operator: Exists }
        - { key: node-role.kubernetes.io/control-plane, operator: Exists }
        - { key: CriticalAddonsOnly, operator: Exists }
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: mooring
          # Build it with deploy/Dockerfile, and push it to a registry of your own.
          image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          args:
            - run
            - --cloud-provider={{ .Values.cloudProvider }}
            {{- if not $isHetzner }}
            - --cloud-config=/etc/config/cloud.conf
            - {{ printf "--cluster-name=%s" .Values.clusterName | quote }}
            {{- end }}
            {{- with .Values.clusterCIDR }}
            - {{ printf "--cluster-cidr=%s" . | quote }}
            {{- end }}
            {{- with .Values.clusterID }}
            - {{ printf "--cluster-id=%s" . | quote }}
            {{- end }}
            - --secure-port={{ .Values.port }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- if or $isHetzner .Values.extraEnv }}
          env:
            {{- if $isHetzner }}
            # From a file, so that a new token is picked up without a restart.
            - { name: HCLOUD_TOKEN_FILE, value: /etc/hcloud/token }
            - name: HCLOUD_NETWORK
              valueFrom:
                secretKeyRef: { name: {{ quote $secret }}, key: network, optional: true }
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          {{- end }}
          ports:
            - { name: https, containerPort: {{ .Values.port }} }
          livenessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            initialDelaySeconds: 15
            timeoutSeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: https, scheme: HTTPS }
            timeoutSeconds: 10
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: credentials, mountPath: {{ ternary "/etc/hcloud" "/etc/config" $isHetzner }}, readOnly: true }
      volumes:
        - name: credentials
          secret: { secretName: {{ quote $secret }}, defaultMode: 288 } # 0440
