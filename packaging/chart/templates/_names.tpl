{{- define "sluice.selector" -}}
app.kubernetes.io/name: sluice
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "sluice.labels" -}}
{{ include "sluice.selector" . }}
app.kubernetes.io/component: {{ .Values.mode }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "sluice.metadata" -}}
name: {{ .Release.Name | quote }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "sluice.labels" . | nindent 2 }}
{{- end }}

{{/* The name of what the releases of all namespaces could otherwise have in common. */}}
{{- define "sluice.clusterName" -}}
{{ .Release.Namespace }}.{{ .Release.Name }}
{{- end }}
