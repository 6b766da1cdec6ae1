# An edge node: it takes lines over TCP and hands them to Kafka.
graph:
  senders:
    component: input-tcp
    options: {host: 127.0.0.1, port: "${PORT:5000}"}
    to: [shared]
  shared:
    component: queue-kafka
    options:
      bootstrap_servers: "${KAFKA:localhost:9092}"
      topic: "${TOPIC:sluice-web}"
      role: produce
