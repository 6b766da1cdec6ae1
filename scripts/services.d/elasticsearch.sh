# shellcheck shell=bash
# A one-node cluster of Elastic's own build for integration tests. PORT+100 is its transport port.
# The user "admin" may do anything, and "sluice" may only write to indices called granted-* that
# exist already. The password of both is "sluice-secret".
# The package elastictest has a proxy that stands in for the modules which this build lacks.
port=19400
version=8.19.4
home=$tools/elasticsearch-$version

install() {
  [[ -d $home ]] && return
  command -v mvn >/dev/null || debian maven
  command -v unzip >/dev/null || debian unzip
  local fetched
  fetched=$(mktemp -d "$home.XXXXXX")
  (cd "$fetched" && mvn -B -q dependency:copy -DoutputDirectory=. \
    -Dartifact="org.elasticsearch.distribution.integ-test-zip:elasticsearch:$version:zip") >&2
  unzip -q "$fetched/elasticsearch-$version.zip" -d "$fetched"
  mv "$fetched/elasticsearch-$version" "$home"
  rm -r "$fetched"
}

serve() {
  local java user=()
  java=$(readlink -f "$(command -v java)")
  # The server writes in its home. It also refuses to run as root, whose files others may not reach.
  [[ -d home ]] || { cp -r "$home" copied && mv copied home; }
  mkdir -p tmp home/logs home/plugins
  cat >home/config/elasticsearch.yml <<YAML
discovery.type: single-node
network.host: 127.0.0.1
http.port: $port
transport.port: $((port + 100))
cluster.routing.allocation.disk.threshold_enabled: false
xpack.security.enabled: true
xpack.security.autoconfiguration.enabled: false
YAML
  printf '%s:sluice-secret\n' admin sluice >home/config/users
  printf '%s\n' superuser:admin writer:sluice >home/config/users_roles
  echo 'writer: {indices: [{names: ["granted-*"], privileges: [write]}]}' >home/config/roles.yml
  if ((EUID == 0)); then
    chown -R nobody: home tmp
    user=(setpriv --reuid nobody --regid nogroup --clear-groups)
  fi
  exec "${user[@]}" env ES_JAVA_HOME="${java%/bin/java}" ES_TMPDIR="$dir/tmp" \
    ES_JAVA_OPTS="-Xms512m -Xmx512m -XX:TieredStopAtLevel=1" bash home/bin/elasticsearch
}

ready() { curl -fsS --noproxy '*' --max-time 5 -u admin:sluice-secret "http://127.0.0.1:$port/_cluster/health?wait_for_status=yellow&timeout=1s"; }
