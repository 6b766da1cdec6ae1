# A worker node: it parses its share of the topic. Run up to one for each partition.
graph:
  shared:
    component: queue-kafka
    options:
      bootstrap_servers: "${KAFKA:localhost:9092}"
      topic: "${TOPIC:sluice-web}"
      role: consume
    to: [parse]
  parse:
    component: filter-grok
    options:
      match: {message: "%{HTTPD_COMBINEDLOG}"}
      remove_field: [message, event]
    to: [time]
  time:
    component: filter-date
    options:
      match: [timestamp, "dd/MMM/yyyy:HH:mm:ss Z"]
      remove_field: [timestamp]
    to: [print]
  print: {component: output-stdout, options: {codec: json_lines}}
