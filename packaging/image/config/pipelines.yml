- pipeline.id: main
  path.config: /usr/share/logstash/pipeline
