# shellcheck shell=bash
port=16379
install() { debian redis-server; }
serve() { exec redis-server --bind 127.0.0.1 --port "$port" --save '' --dir "$dir"; }
ready() { redis-cli -p "$port" ping; }
