- pipeline.id: main
  path.config: /etc/sluice/conf.d/*.conf
