# The settings of the process; `sluice run --help` lists them all.
path.data: /var/lib/sluice
