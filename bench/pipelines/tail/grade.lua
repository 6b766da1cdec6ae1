function grade(tag, time, record)
  record.failed = record.status >= 500
  record.section = string.match(record.request, "^/([^/]+)")
  record.agent = nil
  return 2, time, record
end
