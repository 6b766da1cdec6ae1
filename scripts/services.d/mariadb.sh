# shellcheck shell=bash
# MariaDB, with the database "sluice" and the user "sluice", whose password is "sluice-secret".
# It drops a client that reads nothing for a second, unless the session asks for longer.
port=13306
install() { debian mariadb-server-core mariadb-client-core; }

serve() {
  local settings=(--no-defaults --datadir="$dir/data" --innodb-buffer-pool-size=16M --innodb-log-file-size=8M)
  ((EUID)) || settings+=(--user=root)
  [[ -d data/mysql ]] || mariadb-install-db "${settings[@]}" --skip-test-db --skip-name-resolve
  cat >init.sql <<SQL
CREATE DATABASE IF NOT EXISTS sluice CHARACTER SET utf8mb4;
CREATE USER IF NOT EXISTS sluice@'127.0.0.1' IDENTIFIED BY 'sluice-secret';
GRANT ALL ON sluice.* TO sluice@'127.0.0.1';
SQL
  exec /usr/sbin/mariadbd "${settings[@]}" --bind-address=127.0.0.1 --port="$port" --socket="$dir/socket" \
    --skip-name-resolve --net-write-timeout=1 --init-file="$dir/init.sql"
}

ready() { mariadb --no-defaults -h 127.0.0.1 -P "$port" -u sluice -psluice-secret sluice -e 'SELECT 1'; }
