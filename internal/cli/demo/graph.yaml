graph:
  access-log: {component: input-stdin, to: [intake]}
  intake: {component: queue-memory, to: [parse]}
  parse:
    component: filter-grok
    options:
      match: {message: "^%{HTTPD_COMBINEDLOG}"}
      remove_field: [message, event]
    to: [sort]
  sort:
    component: predicate-ifelse
    to:
      - ['"_grokparsefailure" in [tags]', [unparsed]]
      - ['[url][original] != "/healthz"', [time]]
  unparsed: {component: output-null}
  time:
    component: filter-date
    options:
      match: [timestamp, "dd/MMM/yyyy:HH:mm:ss Z"]
      remove_field: [timestamp]
    to: [by-status]
  by-status:
    component: predicate-ifelse
    to:
      - ["[http][response][status_code] >= 500", [page-on-call]]
      - ["[http][response][status_code] == 404", [broken-link]]
      - [__ELSE__, [browser]]
  page-on-call:
    component: filter-mutate
    options: {add_tag: [server_error]}
    to: [store]
  broken-link:
    component: filter-mutate
    options:
      add_field: {"[link][from]": "%{[http][request][referrer]}"}
      add_tag: [not_found]
    to: [store]
  browser:
    component: filter-useragent
    options: {source: "[user_agent][original]"}
    to: [store]
  store:
    component: output-sharded
    options: {strategy: round_robin}
    shards:
      east:
        component: output-http
        options: {url: "http://@east", http_method: post, format: json_batch}
      west:
        component: output-http
        options: {url: "http://@west", http_method: post, format: json_batch}
      north:
        component: output-http
        options: {url: "http://@north", http_method: post, format: json_batch}
