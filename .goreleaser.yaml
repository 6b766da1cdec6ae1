version: 2
project_name: sluice

before:
  hooks:
    - sh -c 'mkdir -p build && go run ./cmd/sluice man | gzip -9n > build/sluice.1.gz'
    - sh -c 'go run ./cmd/sluice completion bash > build/sluice.bash'

builds:
  - main: ./cmd/sluice
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/sluice/sluice/internal/cli.release={{ .Version }}"]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]

archives:
  - files: [LICENSE, README.md, CONTRIBUTING.md, docs/**/*, docs/*.md, examples/**/*, {src: build/sluice.1.gz, strip_parent: true}]
    format_overrides:
      - {goos: windows, formats: [zip]}

nfpms:
  - formats: [deb]
    maintainer: Sluice maintainers
    description: Log and event pipeline engine that runs Logstash configs
    homepage: https://github.com/sluice/sluice
    license: Apache-2.0
    section: admin
    dependencies: [adduser, procps] # the unit reloads with /bin/kill
    suggests: [ruby, geoipupdate]
    contents:
      - {src: packaging/sluice.service, dst: /lib/systemd/system/sluice.service}
      - {src: packaging/etc/logstash.yml, dst: /etc/sluice/logstash.yml, type: config|noreplace}
      - {src: packaging/etc/pipelines.yml, dst: /etc/sluice/pipelines.yml, type: config|noreplace}
      - {src: packaging/etc/conf.d/main.conf, dst: /etc/sluice/conf.d/main.conf, type: config|noreplace}
      - {src: build/sluice.1.gz, dst: /usr/share/man/man1/sluice.1.gz}
      - {src: build/sluice.bash, dst: /usr/share/bash-completion/completions/sluice}
      - {src: examples/apache, dst: /usr/share/doc/sluice/examples/apache, type: tree}
      - {src: LICENSE, dst: /usr/share/doc/sluice/copyright}
    scripts:
      postinstall: packaging/deb/postinst
      preremove: packaging/deb/prerm

changelog:
  disable: true
