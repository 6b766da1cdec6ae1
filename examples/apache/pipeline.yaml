# The same pipeline as pipeline.conf, written as a graph.
graph:
  read: {component: input-stdin, to: [parse]}
  parse:
    component: filter-grok
    options:
      match: {message: "%{HTTPD_COMBINEDLOG}"}
      remove_field: [message, event]
    to: [skip-probes]
  skip-probes:
    component: predicate-ifelse
    to:
      - ['[url][original] != "/healthz"', [time]]
  time:
    component: filter-date
    options:
      match: [timestamp, "dd/MMM/yyyy:HH:mm:ss Z"]
      remove_field: [timestamp]
    to: [browser]
  browser:
    component: filter-useragent
    options: {source: "[user_agent][original]"}
    to: [by-status]
  by-status:
    component: predicate-ifelse
    to:
      - ["[http][response][status_code] >= 500", [flag]]
      - [__ELSE__, [print]]
  flag: {component: filter-mutate, options: {add_tag: [server_error]}, to: [print]}
  print: {component: output-stdout}
