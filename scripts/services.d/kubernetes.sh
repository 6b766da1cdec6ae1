# shellcheck shell=bash
# A Kubernetes API server with no nodes or controllers, and helm. PORT+1 and PORT+2 are its etcd's.
# The token "sluice-secret" is an administrator's.
port=16443

install() {
  conda etcd
  conda kubernetes-server
  conda kubernetes-helm
  debian openssl curl
}

serve() {
  local etcd=http://127.0.0.1:$((port + 1)) peer=http://127.0.0.1:$((port + 2))
  "$tools/etcd/bin/etcd" --data-dir etcd --unsafe-no-fsync --log-level error --listen-client-urls "$etcd" --advertise-client-urls "$etcd" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer" &
  [[ -f accounts.key ]] || openssl genrsa -out accounts.key 2048
  echo 'sluice-secret,admin,admin,system:masters' >tokens.csv
  exec "$tools/kubernetes-server/bin/kube-apiserver" --bind-address 127.0.0.1 --secure-port "$port" --cert-dir certificates \
    --advertise-address 127.0.0.1 --endpoint-reconciler-type none --etcd-servers "$etcd" --service-cluster-ip-range 192.0.2.0/24 \
    --token-auth-file tokens.csv --authorization-mode RBAC --disable-admission-plugins ServiceAccount \
    --service-account-issuer "https://127.0.0.1:$port" --service-account-key-file accounts.key --service-account-signing-key-file accounts.key
}

ready() { curl -fs --noproxy '*' --cacert "$dir/certificates/apiserver.crt" -H 'Authorization: Bearer sluice-secret' "https://127.0.0.1:$port/readyz"; }
