package otlptest

// Request is a request in JSON that has every field and every type of value, written as Sluice writes it.
const Request = `{"resourceLogs":[
 {"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}],"droppedAttributesCount":1},
  "schemaUrl":"https://opentelemetry.io/schemas/1.21.0",
  "scopeLogs":[
   {"scope":{"name":"cart","version":"1.2","attributes":[{"key":"s","value":{"boolValue":true}}],"droppedAttributesCount":2},
    "schemaUrl":"https://opentelemetry.io/schemas/1.22.0",
    "logRecords":[
     {"timeUnixNano":"1700000000123456789","observedTimeUnixNano":"1700000001000000001","severityNumber":17,"severityText":"Error",
      "body":{"stringValue":"żółć \"quoted\"\n"},"droppedAttributesCount":3,"flags":257,"eventName":"cart.failed",
      "traceId":"5b8efff798038103d269b633813fc60c","spanId":"eee19b7ec3c1b174",
      "attributes":[
       {"key":"least","value":{"intValue":"-9223372036854775808"}},{"key":"zero","value":{"intValue":"0"}},
       {"key":"whole","value":{"doubleValue":2.0}},{"key":"nan","value":{"doubleValue":"NaN"}},
       {"key":"no","value":{"boolValue":false}},{"key":"blank","value":{"stringValue":""}},{"key":"none","value":{}},
       {"key":"raw","value":{"bytesValue":"AP8+"}},
       {"key":"list","value":{"arrayValue":{"values":[{"intValue":"1"},{},{"arrayValue":{}}]}}},
       {"key":"map","value":{"kvlistValue":{"values":[{"key":"a.b","value":{"kvlistValue":{}}}]}}}]},
     {"observedTimeUnixNano":"1700000002000000002","body":{"kvlistValue":{"values":[{"key":"message","value":{"stringValue":"inner"}}]}}}]},
   {"scope":{},"logRecords":[{"timeUnixNano":"1","body":{"intValue":"7"}},{"timeUnixNano":"2","body":{"bytesValue":"AQI="}}]}]},
 {"resource":{},"scopeLogs":[{"scope":{},"logRecords":[{"timeUnixNano":"18000000000000000001"},{"timeUnixNano":"3","body":{"stringValue":""}}]}]}]}`

// RequestRecords is the number of records in Request.
const RequestRecords = 6
