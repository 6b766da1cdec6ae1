receivers:
  file_log: {include: ["@IN@"], start_at: beginning, include_file_name: false, encoding: utf-8-raw, initial_buffer_size: 256KiB}
exporters:
  file: {path: "@OUT@", flush_interval: 100ms}
service:
  pipelines:
    logs: {receivers: [file_log], exporters: [file]}
