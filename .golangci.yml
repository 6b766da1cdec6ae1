version: "2"
run:
  build-tags: [services]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gochecknoinits, misspell, nilerr, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
          arguments: [disable-stuttering-check]
        - name: package-comments
        - name: context-as-argument
        - name: error-return
        - name: error-strings
        - name: indent-error-flow
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
    # Imports point down the layers of docs/architecture.md. Each rule denies one layer to those below it.
    depguard:
      rules:
        below-cli:
          files: ["**/internal/{supervisor,trial,engine,plugins,queue,delivery,monitor,config,plugin,graph,lang,store,event}/**", "!$test"]
          deny:
            - pkg: github.com/sluice/sluice/internal/cli$
            - pkg: github.com/sluice/sluice/internal/cli/
            - pkg: github.com/sluice/sluice/internal/api$
            - pkg: github.com/sluice/sluice/internal/api/
            - pkg: github.com/sluice/sluice/internal/ui$
            - pkg: github.com/sluice/sluice/internal/ui/
        below-supervisor:
          files: ["**/internal/{engine,plugins,queue,delivery,monitor,config,plugin,graph,lang,store,event}/**", "!$test"]
          deny:
            - pkg: github.com/sluice/sluice/internal/supervisor$
        below-engine:
          files: ["**/internal/{plugins,queue,delivery,monitor,config,plugin,graph,lang,store,event}/**", "!$test"]
          deny:
            - pkg: github.com/sluice/sluice/internal/engine$
            - pkg: github.com/sluice/sluice/internal/engine/
        below-plugins:
          files: ["**/internal/{queue,delivery,monitor,config,plugin,graph,lang,store,event}/**", "!$test"]
          deny:
            - pkg: github.com/sluice/sluice/internal/plugins$
            - pkg: github.com/sluice/sluice/internal/plugins/
        below-queue:
          files: ["**/internal/{delivery,monitor,config,plugin,graph,lang,store,event}/**", "!$test"]
          deny:
            - pkg: github.com/sluice/sluice/internal/queue$
            - pkg: github.com/sluice/sluice/internal/queue/
        below-delivery:
          files: ["**/internal/{monitor,config,plugin,graph,lang,store,event}/**", "!$test", "!**/plugintest/**"]
          deny:
            - pkg: github.com/sluice/sluice/internal/delivery$
            - pkg: github.com/sluice/sluice/internal/delivery/
        below-monitor:
          files: ["**/internal/{config,plugin,graph,lang,store,event}/**", "!$test"]
          deny:
            - pkg: github.com/sluice/sluice/internal/monitor$
            - pkg: github.com/sluice/sluice/internal/monitor/
        below-config:
          files: ["**/internal/{plugin,graph,lang,store,event}/**", "!$test"]
          deny:
            - pkg: github.com/sluice/sluice/internal/config$
            - pkg: github.com/sluice/sluice/internal/config/
        below-plugin:
          files: ["**/internal/{graph,lang,store,event}/**", "!$test"]
          deny:
            - pkg: github.com/sluice/sluice/plugin$
            - pkg: github.com/sluice/sluice/plugin/
        below-graph:
          files: ["**/internal/{lang,store,event}/**", "!$test"]
          deny:
            - pkg: github.com/sluice/sluice/internal/graph$
            - pkg: github.com/sluice/sluice/internal/graph/
        below-lang:
          files: ["**/event/**", "!$test"]
          deny:
            - pkg: github.com/sluice/sluice/internal/lang$
            - pkg: github.com/sluice/sluice/internal/lang/
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
