# shellcheck shell=bash
# Moto, a stand-in for AWS's services, such as SQS, SNS, S3 and CloudWatch Logs. It takes any key.
port=15000
install() { conda moto; }
serve() { AWS_EC2_METADATA_DISABLED=true exec "$tools/moto/bin/moto_server" -H 127.0.0.1 -p "$port"; }
ready() { listening "$port"; }
