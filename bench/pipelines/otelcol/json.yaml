receivers:
  file_log:
    operators:
      - {type: json_parser, parse_to: body}
      - {type: filter, expr: body.response == 304}
      - {type: move, from: body.clientip, to: body.client_ip, on_error: send_quiet}
      - {type: add, field: body.env, value: prod}
