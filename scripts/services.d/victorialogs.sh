# shellcheck shell=bash
# VictoriaLogs, which takes Loki's push requests. It is built without optimisation, which is quicker.
port=19428

install() {
  [[ -x $tools/victoria-logs ]] && return
  CGO_ENABLED=0 GOBIN=$tools go install -gcflags='github.com/VictoriaMetrics/...=-N -l' \
    github.com/VictoriaMetrics/VictoriaLogs/app/victoria-logs@v1.52.2 >&2
}

serve() {
  exec "$tools/victoria-logs" -httpListenAddr "127.0.0.1:$port" -storageDataPath data -retentionPeriod 100y \
    -memory.allowedBytes 128MiB -loki.disableMessageParsing
}

ready() { listening "$port"; }
