{{- define "sluice.pipeline" -}}
input {
{{- if eq .Values.mode "agent" }}
  file {
    id => "containers"
    path => "/var/log/containers/*.log"
    exclude => "${POD_NAME}_{{ .Release.Namespace }}_*" # or what the agent logs of a line could come back to it
    container => true
    stack_traces => ["java", "python", "go", "ruby"]
    start_position => "beginning"
    discover_interval => 2
    codec => plain { ecs_compatibility => "disabled" } # no second copy in [event][original]
  }
  {{- if .Values.agent.journald }}
  journald { id => "journal" }
  {{- end }}
{{- else }}
  {{- with .Values.aggregator.ports.beats }}
  beats { id => "beats" port => {{ . }} }
  {{- end }}
  {{- with .Values.aggregator.ports.logstash }}
  logstash { id => "agents" port => {{ . }} ssl_enabled => false }
  {{- end }}
{{- end }}
{{- with .Values.input }}
{{ . }}
{{- end }}
}
filter {
{{- if eq .Values.mode "agent" }}
  if [@metadata][path] =~ /^\/var\/log\/containers\// {
    kubernetes { id => "pods" namespace_labels => {{ .Values.agent.namespaceLabels }} }
  }
{{- end }}
{{- with .Values.filter }}
{{ . }}
{{- end }}
}
output {
{{ required "set output to where the events go, as in: loki { url => \"http://loki:3100\" }" .Values.output }}
}
{{- end }}
