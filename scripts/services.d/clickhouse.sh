# shellcheck shell=bash
# ClickHouse's HTTP interface. The user "sluice" has the password "sluice-secret", and "reader" has
# none and may not write.
port=18123
install() { debian clickhouse-server; }

serve() {
  local access='<networks><ip>127.0.0.1</ip></networks><quota>default</quota>'
  cat >config.xml <<XML
<yandex>
  <logger><console>1</console><level>warning</level></logger>
  <listen_host>127.0.0.1</listen_host>
  <http_port>$port</http_port>
  <path>$dir/data/</path>
  <mark_cache_size>16777216</mark_cache_size>
  <profiles><default/><reader><readonly>1</readonly></reader></profiles>
  <quotas><default/></quotas>
  <users>
    <sluice><password>sluice-secret</password><profile>default</profile>$access</sluice>
    <reader><password/><profile>reader</profile>$access</reader>
  </users>
</yandex>
XML
  exec /usr/sbin/clickhouse-server --config-file config.xml
}

ready() { listening "$port"; }
