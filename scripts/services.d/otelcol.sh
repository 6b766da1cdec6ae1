# shellcheck shell=bash
# The OpenTelemetry Collector, built from the module in otelcol/. Tests and benchmarks start it
# themselves, each with its own config, so there is nothing to serve.
port=0
install() {
  [[ -x $tools/otelcol/otelcol ]] || go build -C "$here/services.d/otelcol" -o "$tools/otelcol/otelcol" .
}
serve() { :; }
ready() { :; }
