# Run with: sluice test examples/apache
config: pipeline.conf

tests:
  - name: a page view is parsed and enriched
    lines: |
      203.0.113.9 - - [01/Mar/2024:10:05:03 +0100] "GET /articles/river-gates HTTP/1.1" 200 18342 "-" "Mozilla/5.0 (X11; Linux x86_64; rv:123.0) Gecko/20100101 Firefox/123.0"
    expect:
      stdout:
        - '@timestamp': "2024-03-01T09:05:03.000Z"
          source:
            address: 203.0.113.9
          http:
            request:
              method: GET
            version: "1.1"
            response:
              status_code: 200
              body:
                bytes: 18342
          url:
            original: /articles/river-gates
          user_agent:
            original: Mozilla/5.0 (X11; Linux x86_64; rv:123.0) Gecko/20100101 Firefox/123.0
            name: Firefox
            device:
              name: Other
            version: "123.0"
            os:
              name: Linux
              full: Linux

  - name: health probes are dropped
    lines: |
      198.51.100.23 - - [01/Mar/2024:10:05:04 +0100] "GET /healthz HTTP/1.1" 200 2 "-" "kube-probe/1.29"
    expect: nothing

  - name: only server errors are tagged
    partial: true # compare only the fields that are named
    lines: |
      192.0.2.140 - - [01/Mar/2024:10:05:12 +0100] "POST /api/v2/orders HTTP/1.1" 503 57 "-" "curl/8.5.0"
      192.0.2.140 - - [01/Mar/2024:10:05:13 +0100] "GET /api/v2/orders/7 HTTP/1.1" 404 19 "-" "curl/8.5.0"
    expect:
      stdout:
        - {"[http][response][status_code]": 503, tags: [server_error]}
        - {"[http][response][status_code]": 404, tags: <absent>}
