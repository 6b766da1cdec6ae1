# shellcheck shell=bash
port=21211
install() { debian memcached; }
# memcached reads --user only when it is started as root.
serve() { exec memcached --listen 127.0.0.1 --port "$port" --memory-limit 32 --user nobody; }
ready() { listening "$port"; }
