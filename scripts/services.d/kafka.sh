# shellcheck shell=bash
# A one-node Apache Kafka cluster. PORT+1 is its controller, and PORT+2 takes SASL: PLAIN and both
# SCRAMs, for the user "sluice" with the password "sluice-secret"; GSSAPI, for the same in the realm
# SLUICE.TEST, whose KDC is on PORT+3; and OAUTHBEARER, for any token that is not signed.
port=19092
version=4.1.0
home=$tools/kafka-$version

install() {
  debian krb5-kdc krb5-admin-server krb5-user
  [[ -d $home/libs ]] && return
  command -v mvn >/dev/null || debian maven
  mkdir -p "$home"
  cat >"$home/pom.xml" <<POM
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>sluice</groupId><artifactId>kafka</artifactId><version>0</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>$version</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
POM
  mvn -B -q -f "$home/pom.xml" dependency:copy-dependencies -DoutputDirectory="$home/fetched" >&2
  mv "$home/fetched" "$home/libs"
}

# kdc starts MIT's KDC in the background, with its files in the instance's folder.
kdc() {
  export KRB5_CONFIG=$dir/krb5.conf KRB5_KDC_PROFILE=$dir/krb5.conf PATH=$PATH:/usr/sbin
  cat >krb5.conf <<CONF
[libdefaults]
  default_realm = SLUICE.TEST
  dns_lookup_kdc = false
[realms]
  SLUICE.TEST = {
    kdc = 127.0.0.1:$((port + 3))
    kdc_listen = 127.0.0.1:$((port + 3))
    kdc_tcp_listen = 127.0.0.1:$((port + 3))
    database_name = $dir/principals
    key_stash_file = $dir/stash
  }
CONF
  if [[ ! -f kafka.keytab ]]; then
    kdb5_util create -s -P sluice-secret
    kadmin.local addprinc -pw sluice-secret +requires_preauth sluice
    kadmin.local addprinc -randkey kafka/127.0.0.1
    kadmin.local ktadd -k kafka.keytab kafka/127.0.0.1
  fi
  krb5kdc -n &
}

serve() {
  kdc
  local java=(java -Xms64m -Xmx384m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Djava.security.krb5.conf=krb5.conf
    -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -cp "$home/libs/*")
  local security=org.apache.kafka.common.security
  cat >server.properties <<PROPERTIES
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:$((port + 1))
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$((port + 1)),SASL://127.0.0.1:$((port + 2))
advertised.listeners=PLAINTEXT://127.0.0.1:$port,SASL://127.0.0.1:$((port + 2))
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL:SASL_PLAINTEXT
listener.name.sasl.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,GSSAPI,OAUTHBEARER
listener.name.sasl.gssapi.sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required isInitiator=false storeKey=true useKeyTab=true keyTab="$dir/kafka.keytab" principal="kafka/127.0.0.1@SLUICE.TEST";
listener.name.sasl.oauthbearer.sasl.jaas.config=$security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";
sasl.kerberos.service.name=kafka
listener.name.sasl.plain.sasl.jaas.config=$security.plain.PlainLoginModule required user_sluice="sluice-secret";
listener.name.sasl.scram-sha-256.sasl.jaas.config=$security.scram.ScramLoginModule required;
listener.name.sasl.scram-sha-512.sasl.jaas.config=$security.scram.ScramLoginModule required;
log.dirs=$dir/data
log.cleaner.dedupe.buffer.size=2097152
log.index.size.max.bytes=1048576
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=4000
PROPERTIES
  [[ -f data/meta.properties ]] || "${java[@]}" kafka.tools.StorageTool format -c server.properties -t "$(printf 'sluice%015dA' "$port")" \
    --add-scram 'SCRAM-SHA-256=[name=sluice,password=sluice-secret]' --add-scram 'SCRAM-SHA-512=[name=sluice,password=sluice-secret]'
  exec "${java[@]}" kafka.Kafka server.properties
}

# The broker binds its ports last, once it can serve.
ready() { listening "$port" && listening $((port + 2)); }
