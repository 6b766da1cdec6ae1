graph:
  read: {component: input-stdin, options: {codec: json_lines}, to: [loud]}
  loud: {component: filter-shout, to: [books]}
  books:
    component: output-sharded
    shards:
      east: {component: output-ledger, options: {path: east.txt}}
      west: {component: output-ledger, options: {path: west.txt}}
