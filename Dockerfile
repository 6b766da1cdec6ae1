# scripts/image builds the same image without an engine, and takes its settings from the last stage.
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN scripts/image --files /files.tar && mkdir /files && tar -xpf /files.tar -C /files

FROM scratch
COPY --from=build /files/ /
USER 1000:1000
WORKDIR /usr/share/logstash
ENV PATH=/usr/share/logstash/bin:/usr/local/bin:/usr/bin:/bin
ENV LS_SETTINGS_DIR=/usr/share/logstash/config
# path.data is then /var/lib/sluice, a link to /usr/share/logstash/data, whatever logstash.yml is mounted.
ENV XDG_STATE_HOME=/var/lib
# Variables such as QUEUE_TYPE are settings, as in Logstash's image.
ENV SLUICE_SETTINGS_FROM_ENV=true
EXPOSE 5044
EXPOSE 9600
ENTRYPOINT ["/usr/bin/sluice"]
