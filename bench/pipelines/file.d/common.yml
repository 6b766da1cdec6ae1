pipelines:
  bench:
    settings: {pool: std, capacity: 2048, avg_log_size: 2048}
    input:
      type: file
      paths: {include: ["@IN@"]}
      offsets_file: "@RUN@/offsets.yaml"
    output:
      type: file
      target_file: "@RUN@/../file.d/out.json"
      batch_size: 512
      batch_flush_timeout: 100ms
      workers_count: 2
