# agent is a DaemonSet that reads the node's container logs.
# aggregator is a StatefulSet that takes events from the network into a disk queue.
mode: agent

# Build the image with scripts/image or the Dockerfile, and name it here with your registry and a tag.
image: ""
imagePullSecrets: []

# The plugins of the pipeline, in Logstash's syntax. They follow the mode's own inputs and filter.
input: ""
filter: ""
output: ""
# A whole config, in place of those three and of the mode's own plugins.
config: ""
# More entries for logstash.yml.
settings: {}

agent:
  # Also reads the node's journal.
  journald: false
  # Adds the labels of each pod's namespace, and the right to get namespaces.
  namespaceLabels: false
  # The folder on the node below which checkpoints and dead letters are kept.
  stateDir: /var/lib/sluice
  # By default the agent runs on every node.
  tolerations: [{operator: Exists}]
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 256Mi}

aggregator:
  replicas: 2
  # The Service's ports. The mode's own inputs listen on beats and logstash; set one to null to turn it off.
  ports: {beats: 5044, logstash: 9800}
  # The volume must hold the queue and 1 GiB of dead letters.
  queueSize: 8gb
  storage: 10Gi
  storageClass: ""
  tolerations: []
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 512Mi}

# The config reads these variables as ${NAME}.
env: []
envFrom: []
volumes: []
volumeMounts: []
podAnnotations: {}
podLabels: {}
nodeSelector: {kubernetes.io/os: linux}
affinity: {}
priorityClassName: ""
serviceAccountAnnotations: {}
# It must be above pipeline.shutdown_timeout, which is 25 s.
terminationGracePeriodSeconds: 35
