# Untried: nobody has built this image yet.
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /sluice ./cmd/sluice && mkdir /data

# For ruby filters that need a real Ruby, start from an image that has one.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /data /var/lib/sluice
COPY --from=build --chown=65532:65532 /data /tmp
COPY --from=build /data /etc/sluice
COPY --from=build /sluice /usr/bin/sluice
USER 65532:65532
ENV XDG_STATE_HOME=/var/lib
# Variables such as QUEUE_TYPE are settings, as in Logstash's image.
ENV SLUICE_SETTINGS_FROM_ENV=true
EXPOSE 9600
ENTRYPOINT ["/usr/bin/sluice"]
CMD ["run", "--path.settings", "/etc/sluice"]
