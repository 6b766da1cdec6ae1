# shellcheck shell=bash
# RabbitMQ, for the user "guest" with the password "guest". PORT+1 is its epmd, and PORT+2 Erlang's
# distribution port.
port=15772
home=$tools/rabbitmq

# The packages are unpacked, not installed: installing them starts a broker and an epmd that listen
# on every address.
install() {
  [[ -d $home/usr ]] && return
  local deb packages=(rabbitmq-server erlang-{asn1,base,crypto,eldap,ftp,inets,mnesia,os-mon,parsetools,public-key,runtime-tools,snmp,ssl,syntax-tools,tftp,tools,xmerl})
  debian procps libssl3 libtinfo6 libsystemd0
  mkdir -p "$home/lists/partial"
  cd "$home" || return
  local apt=(apt-get -qq -o "Dir::State::Lists=$home/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update >&2
  "${apt[@]}" download "${packages[@]}" >&2
  for deb in *.deb; do dpkg -x "$deb" unpacked; done
  sed -i "s|/usr/lib/erlang|$home&|" unpacked/usr/lib/erlang/bin/erl
  mv unpacked/usr usr
  rm -rf ./*.deb lists unpacked
}

serve() {
  local erts=("$home"/usr/lib/erlang/erts-*) server=("$home"/usr/lib/rabbitmq/lib/rabbitmq_server-*)
  export HOME=$dir PATH=$home/usr/lib/erlang/bin:$PATH
  export ERL_EPMD_ADDRESS=127.0.0.1 ERL_EPMD_PORT=$((port + 1)) RABBITMQ_DIST_PORT=$((port + 2))
  export RABBITMQ_NODENAME=sluice$port@localhost RABBITMQ_MNESIA_BASE=$dir/data RABBITMQ_LOG_BASE=$dir RABBITMQ_LOGS=-
  export RABBITMQ_CONFIG_FILE=$dir/rabbitmq.conf RABBITMQ_ENABLED_PLUGINS_FILE=$dir/plugins RABBITMQ_CONF_ENV_FILE=$dir/none
  export RABBITMQ_PLUGINS_DIR=${server[0]}/plugins RABBITMQ_ALLOW_INPUT=true
  export ERL_FLAGS='-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}'
  export RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='-noinput +S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none'
  echo "listeners.tcp.1 = 127.0.0.1:$port" >rabbitmq.conf
  "${erts[0]}/bin/epmd" &
  exec "${server[0]}/sbin/rabbitmq-server"
}

ready() { listening "$port"; }
