# Untried on a cluster. Build the image from the Dockerfile, and name it below.
apiVersion: v1
kind: ConfigMap
metadata: {name: sluice}
data:
  logstash.yml: |
    api.http.host: 0.0.0.0   # for the probes; add api.auth.* if others can reach the pod
    config.reload.automatic: true
    queue.type: persisted
    queue.max_bytes: 8gb
  pipelines.yml: |
    - pipeline.id: main
      path.config: /etc/sluice/main.conf
  main.conf: |
    input { beats { port => 5044 } }
    output { opensearch { hosts => ["http://opensearch:9200"] index => "logs-%{+yyyy.MM.dd}" } }
---
apiVersion: v1
kind: Service
metadata: {name: sluice}
spec:
  selector: {app: sluice}
  ports: [{name: beats, port: 5044}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: sluice}
spec:
  serviceName: sluice
  replicas: 2
  selector: {matchLabels: {app: sluice}}
  template:
    metadata: {labels: {app: sluice}}
    spec:
      terminationGracePeriodSeconds: 35   # above pipeline.shutdown_timeout
      securityContext: {fsGroup: 65532}
      containers:
        - name: sluice
          image: sluice:latest
          ports: [{name: beats, containerPort: 5044}, {name: api, containerPort: 9600}]
          livenessProbe: {httpGet: {path: /livez, port: api}}
          readinessProbe: {httpGet: {path: /readyz, port: api}}
          resources: {limits: {cpu: "2", memory: 512Mi}}
          volumeMounts:
            - {name: config, mountPath: /etc/sluice}
            - {name: data, mountPath: /var/lib/sluice}
      volumes: [{name: config, configMap: {name: sluice}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
