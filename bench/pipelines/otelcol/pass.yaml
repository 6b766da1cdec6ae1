receivers:
  file_log:
    operators: []
