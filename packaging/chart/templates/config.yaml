{{- $settings := dict "api.http.host" "0.0.0.0" "api.http.port" 9600 "path.config" "/usr/share/logstash/config/pipeline.conf" }}
{{- if eq .Values.mode "aggregator" }}
{{- $settings = merge $settings (dict "queue.type" "persisted" "queue.max_bytes" .Values.aggregator.queueSize) }}
{{- end }}
{{- $pipeline := .Values.config }}
{{- if not $pipeline }}
{{- $pipeline = include "sluice.pipeline" . }}
{{- else if or .Values.input .Values.filter .Values.output }}
{{- fail "config is the whole pipeline, so leave input, filter and output empty" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "sluice.metadata" . | nindent 2 }}
data:
  logstash.yml: {{ mergeOverwrite $settings .Values.settings | toYaml | toJson }}
  pipeline.conf: {{ toJson $pipeline }}
