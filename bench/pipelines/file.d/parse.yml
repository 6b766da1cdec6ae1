# file.d cannot turn a string into a number, so it is spared that. parse_re2 removes its source, and
# the outer group puts it back.
pipelines:
  bench:
    settings: {decoder: raw}
    actions:
      - type: parse_re2
        field: message
        re2: '^(?P<message>(?P<clientip>\S+) (?P<ident>\S+) (?P<auth>\S+) \[(?P<timestamp>[^\]]+)\] "(?P<verb>\S+) (?P<request>\S+) HTTP/(?P<httpversion>[^"]+)" (?P<response>\d+) (?:-|(?P<bytes>\d+)) "(?P<referrer>[^"]*)" "(?P<agent>[^"]*)")'
      - {type: convert_date, field: timestamp, source_formats: ["02/Jan/2006:15:04:05 -0700"], target_format: rfc3339}
