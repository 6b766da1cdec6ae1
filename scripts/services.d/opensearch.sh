# shellcheck shell=bash
# A one-node OpenSearch cluster without security. PORT+100 is its transport port.
port=19200
install() { conda opensearch; }

serve() {
  local prefix=$tools/opensearch user=()
  mkdir -p config data logs tmp
  if ((EUID == 0)); then
    # OpenSearch refuses to run as root, and nobody else may be able to read root's home.
    [[ -d prefix ]] || { cp -al "$prefix" linked 2>/dev/null && mv linked prefix; } || cp -a "$prefix" prefix
    prefix=$dir/prefix
    user=(setpriv --reuid nobody --regid nogroup --clear-groups)
  fi
  local home=$prefix/libexec/opensearch
  mkdir -p "$home/plugins"
  cp "$home/config/log4j2.properties" config/
  cat >config/opensearch.yml <<YAML
discovery.type: single-node
network.host: 127.0.0.1
http.port: $port
transport.port: $((port + 100))
path.data: $dir/data
path.logs: $dir/logs
cluster.routing.allocation.disk.threshold_enabled: false
cluster.default_number_of_replicas: 0
YAML
  ((EUID)) || chown -R nobody: config data logs tmp
  exec "${user[@]}" "$prefix/lib/jvm/bin/java" -Xms256m -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
    -javaagent:"$home/agent/opensearch-agent.jar" --enable-native-access=ALL-UNNAMED -Dlog4j2.disable.jmx=true \
    -Djava.io.tmpdir="$dir/tmp" -Dopensearch.path.home="$home" -Dopensearch.path.conf="$dir/config" \
    -Dopensearch.distribution.type=tar -cp "$home/lib/*" org.opensearch.bootstrap.OpenSearch
}

ready() { curl -fsS --noproxy '*' --max-time 5 "http://127.0.0.1:$port/_cluster/health?wait_for_status=yellow&timeout=1s"; }
