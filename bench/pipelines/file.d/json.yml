pipelines:
  bench:
    settings: {decoder: json}
    actions:
      - {type: discard, match_fields: {response: "304"}}
      - {type: rename, clientip: client_ip}
      - {type: modify, env: prod}
