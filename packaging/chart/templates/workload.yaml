{{- $agent := eq .Values.mode "agent" }}
{{- $mode := get .Values .Values.mode }}
apiVersion: apps/v1
kind: {{ ternary "DaemonSet" "StatefulSet" $agent }}
metadata: {{- include "sluice.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "sluice.selector" . | nindent 6 }}
  {{- if not $agent }}
  serviceName: {{ .Release.Name }}-pods
  replicas: {{ $mode.replicas }}
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ $mode.storage }}}}
        {{- with $mode.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
  {{- end }}
  template:
    metadata:
      labels: {{ merge (include "sluice.labels" . | fromYaml) .Values.podLabels | toJson }}
      {{- $checksum := include (print .Template.BasePath "/config.yaml") . | sha256sum }}
      annotations: {{ merge (dict "checksum/config" $checksum) .Values.podAnnotations | toJson }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      automountServiceAccountToken: {{ $agent }}
      enableServiceLinks: false # the image takes variables for settings
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      affinity: {{ toJson .Values.affinity }}
      tolerations: {{ toJson $mode.tolerations }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      securityContext:
        seccompProfile: {type: RuntimeDefault}
        {{- if $agent }}
        # The log files belong to root. Their owner needs no capability to read them.
        runAsUser: 0
        runAsGroup: 0
        {{- else }}
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        {{- end }}
      containers:
        - name: sluice
          image: {{ required "set image to where you have pushed Sluice's image" .Values.image | quote }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            {{- if $agent }}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            {{- end }}
            {{- range .Values.env }}
            - {{ toJson . }}
            {{- end }}
          envFrom: {{ toJson .Values.envFrom }}
          ports:
            - {name: api, containerPort: 9600}
          startupProbe: {httpGet: {path: /livez, port: api}, periodSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /livez, port: api}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: api}, timeoutSeconds: 5}
          resources: {{ toJson $mode.resources }}
          volumeMounts:
            - {name: config, mountPath: /usr/share/logstash/config, readOnly: true}
            - {name: data, mountPath: /usr/share/logstash/data}
            - {name: tmp, mountPath: /tmp}
            {{- if and $agent $mode.journald }}
            - {name: var-log, mountPath: /var/log, readOnly: true}
            - {name: run-log, mountPath: /run/log, readOnly: true}
            {{- else if $agent }}
            - {name: containers, mountPath: /var/log/containers, readOnly: true}
            - {name: pods, mountPath: /var/log/pods, readOnly: true}
            {{- end }}
            {{- range .Values.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ .Release.Name | quote }}}}
        - {name: tmp, emptyDir: {}}
        {{- if $agent }}
        - {name: data, hostPath: {path: {{ print $mode.stateDir "/" (include "sluice.clusterName" .) | quote }}, type: DirectoryOrCreate}}
        {{- if $mode.journald }}
        # Mounting /var/log/journal would create it, and journald would then keep its journal on disk.
        - {name: var-log, hostPath: {path: /var/log, type: Directory}}
        - {name: run-log, hostPath: {path: /run/log, type: DirectoryOrCreate}}
        {{- else }}
        - {name: containers, hostPath: {path: /var/log/containers, type: Directory}}
        - {name: pods, hostPath: {path: /var/log/pods, type: Directory}}
        {{- end }}
        {{- end }}
        {{- range .Values.volumes }}
        - {{ toJson . }}
        {{- end }}
