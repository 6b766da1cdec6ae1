# shellcheck shell=bash
# PostgreSQL, with the database "postgres" and the user "sluice", whose password is "sluice-secret".
port=15432
install() { debian postgresql; }
postgres_bin() { printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1; }

serve() {
  local user=()
  mkdir -p data
  if ((EUID == 0)); then # PostgreSQL refuses to run as root
    chown nobody: data
    user=(setpriv --reuid nobody --regid nogroup --clear-groups)
  fi
  echo sluice-secret >password
  [[ -f data/PG_VERSION ]] ||
    "${user[@]}" "$(postgres_bin)/initdb" -D data -U sluice --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync
  rm -f data/postmaster.pid
  exec "${user[@]}" "$(postgres_bin)/postgres" -D data -h 127.0.0.1 -p "$port" -k '' -c shared_buffers=16MB -c fsync=off
}

ready() { "$(postgres_bin)/pg_isready" -h 127.0.0.1 -p "$port" -U sluice -d postgres; }
