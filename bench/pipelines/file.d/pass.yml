pipelines:
  bench:
    settings: {decoder: raw}
    actions:
      - {type: set_time, field: "@timestamp"}
