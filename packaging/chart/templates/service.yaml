{{- if eq .Values.mode "aggregator" }}
apiVersion: v1
kind: Service
metadata: {{- include "sluice.metadata" . | nindent 2 }}
spec:
  selector: {{- include "sluice.selector" . | nindent 4 }}
  ports:
    {{- range $name, $port := .Values.aggregator.ports }}
    {{- if $port }}
    - {name: {{ $name }}, port: {{ $port }}}
    {{- end }}
    {{- end }}
    - {name: api, port: 9600}
---
# This one gives each replica a name, such as RELEASE-0.RELEASE-pods, for a sharded output.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-pods
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "sluice.selector" . | nindent 4 }}
{{- end }}
