{{- if .Values.serviceMonitor.enabled -}}
apiVersion: v1
kind: Service
metadata:
  name: mooring-{{ .Values.cloudProvider }}
  namespace: {{ .Release.Namespace }}
  labels: {{ include "mooring.labels" . }}
spec:
  clusterIP: None
  selector: {{ include "mooring.labels" . }}
  ports: [{ name: https, port: {{ .Values.port }}, targetPort: https }]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: mooring-{{ .Values.cloudProvider }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson .Values.serviceMonitor.labels }}
spec:
  selector:
    matchLabels: {{ include "mooring.labels" . }}
  endpoints:
    - port: https
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      # Each process makes its own certificate.
      tlsConfig: { insecureSkipVerify: true }
{{- if .Values.serviceMonitor.scraper.name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: mooring-{{ .Values.cloudProvider }}-metrics-reader }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: mooring-metrics-reader }
subjects:
  - kind: ServiceAccount
    name: {{ quote .Values.serviceMonitor.scraper.name }}
    namespace: {{ required "Set serviceMonitor.scraper.namespace too." .Values.serviceMonitor.scraper.namespace | quote }}
{{- end }}
{{- end }}
