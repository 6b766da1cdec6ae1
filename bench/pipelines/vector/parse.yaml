# These configs follow the documentation of Vector 0.57, and have not been run.
data_dir: "@RUN@"
sources:
  in: {type: file, include: ["@IN@"], read_from: beginning, max_read_bytes: 1048576, file_key: "", host_key: ""}
sinks:
  out: {type: file, inputs: [work], path: "@OUT@", encoding: {codec: json}}
transforms:
  work:
    type: remap
    inputs: [in]
    source: |
      . |= parse_apache_log!(.message, format: "combined")
