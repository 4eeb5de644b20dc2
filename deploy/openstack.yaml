# Generated from deploy/chart. It needs rbac.yaml, and the Secret cloud-config with the key cloud.conf.
apiVersion: apps/v1
kind: Deployment
metadata: { name: mooring-openstack, namespace: kube-system }
spec:
  # A host has the port only once, so a second replica waits for a second Node.
  replicas: 2
  strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } }
  selector:
    matchLabels: { app.kubernetes.io/name: mooring, app.kubernetes.io/instance: openstack }
  template:
    metadata:
      labels: { app.kubernetes.io/name: mooring, app.kubernetes.io/instance: openstack }
    spec:
      serviceAccountName: mooring
      priorityClassName: system-cluster-critical
      # The pod network and the cluster's DNS both wait for this controller, so it must need neither.
      hostNetwork: true
      dnsPolicy: Default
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
          image: "registry.example.com/mooring:0.2.0"
          args:
            - run
            - --cloud-provider=openstack
            - --cloud-config=/etc/config/cloud.conf
            - "--cluster-name=kubernetes"
            - "--cluster-cidr=10.244.0.0/16"
            - --secure-port=10258
          ports:
            - { name: https, containerPort: 10258 }
          livenessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            initialDelaySeconds: 15
            timeoutSeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: https, scheme: HTTPS }
            timeoutSeconds: 10
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 192Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: credentials, mountPath: /etc/config, readOnly: true }
      volumes:
        - name: credentials
          secret: { secretName: "cloud-config", defaultMode: 288 } # 0440
