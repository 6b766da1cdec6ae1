# The receiver's operators cannot turn a string into a number cheaply, so it is spared that.
receivers:
  file_log:
    operators:
      - type: regex_parser
        regex: '^(?P<clientip>\S+) (?P<ident>\S+) (?P<auth>\S+) \[(?P<timestamp>[^\]]+)\] "(?P<verb>\S+) (?P<request>\S+) HTTP/(?P<httpversion>[^"]+)" (?P<response>\d+) (?:-|(?P<bytes>\d+)) "(?P<referrer>[^"]*)" "(?P<agent>[^"]*)"'
        on_error: send_quiet
        timestamp: {parse_from: attributes.timestamp, layout_type: gotime, layout: "02/Jan/2006:15:04:05 -0700"}
