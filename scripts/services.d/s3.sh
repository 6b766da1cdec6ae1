# shellcheck shell=bash
# An S3 server (SeaweedFS), for the key "sluice" with the secret "sluice-secret". Its other parts
# take PORT+1 to PORT+7.
port=18333
install() { conda seaweedfs; }

serve() {
  cat >identities.json <<JSON
{"identities": [{"name": "sluice", "credentials": [{"accessKey": "sluice", "secretKey": "sluice-secret"}], "actions": ["Admin", "Read", "List", "Write"]}]}
JSON
  mkdir -p data
  GOMEMLIMIT=256MiB exec "$tools/seaweedfs/bin/weed" server -dir data -ip 127.0.0.1 -ip.bind 127.0.0.1 \
    -master.telemetry=false -master.port $((port + 1)) -master.port.grpc $((port + 2)) -master.volumeSizeLimitMB 256 \
    -master.peers none -volume.port $((port + 3)) -volume.port.grpc $((port + 4)) -volume.max 200 -volume.minFreeSpace 100MiB \
    -filer -filer.port $((port + 5)) -filer.port.grpc $((port + 6)) -filer.localSocket "$dir/filer.sock" \
    -s3 -s3.ip.bind 127.0.0.1 -s3.port "$port" -s3.port.grpc $((port + 7)) -s3.port.iceberg 0 \
    -s3.localSocket "$dir/s3.sock" -s3.config identities.json
}

ready() { listening "$port"; }
