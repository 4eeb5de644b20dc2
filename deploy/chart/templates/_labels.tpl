{{- define "mooring.labels" -}}
{ app.kubernetes.io/name: mooring, app.kubernetes.io/instance: {{ .Values.cloudProvider }} }
{{- end }}
