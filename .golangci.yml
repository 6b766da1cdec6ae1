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
    # Imports point down the layers of docs/architecture.md. Each rule is one layer, the lowest first.
    # It names itself with an &anchor, and lists the layers that it may import. YAML only lets a rule
    # refer to an anchor above it in this file, so a list cannot name a higher layer.
    depguard:
      rules:
        # These import nothing of the module. Each gets its anchor where it is first used.
        leaves:
          <<: &layer {list-mode: lax, deny: [{pkg: github.com/sluice/sluice, desc: see the layers in .golangci.yml}]}
          files: ["${base-path}/internal/{private,textview,budget,spelling,notice,backoff,parallel}/*.go"]
        joda:
          <<: *layer
          files: ["${base-path}/internal/lang/joda/*.go"]
          allow: [&joda github.com/sluice/sluice/internal/lang/joda$]
        event:
          <<: *layer
          files: ["${base-path}/event/*.go"]
          allow: [&event github.com/sluice/sluice/event$, &private github.com/sluice/sluice/internal/private$,
            &textview github.com/sluice/sluice/internal/textview$, *joda]
        headroom:
          <<: *layer
          files: ["${base-path}/internal/headroom/*.go"]
          allow: [&headroom github.com/sluice/sluice/internal/headroom$, *event]
        store:
          <<: *layer
          files: ["${base-path}/internal/store/**"]
          allow: [&store github.com/sluice/sluice/internal/store, *headroom]
        eventops:
          <<: *layer
          files: ["${base-path}/internal/eventops/*.go"]
          allow: [&eventops github.com/sluice/sluice/internal/eventops$, *private, *event]
        lang:
          <<: *layer
          files: ["${base-path}/internal/lang/**", "!${base-path}/internal/lang/joda/**"]
          allow: [&lang github.com/sluice/sluice/internal/lang, *textview,
            &spelling github.com/sluice/sluice/internal/spelling$, *event, *eventops]
        plugin:
          <<: *layer
          files: ["${base-path}/plugin/*.go"]
          allow: [&plugin github.com/sluice/sluice/plugin$, *private, &budget github.com/sluice/sluice/internal/budget$,
            *event]
        graph:
          <<: *layer
          files: ["${base-path}/internal/graph/**"]
          allow: [&graph github.com/sluice/sluice/internal/graph, *spelling, *plugin]
        load:
          <<: *layer
          files: ["${base-path}/internal/load/**"]
          allow: [&load github.com/sluice/sluice/internal/load, *private, *budget, *spelling, *event, *plugin, *graph]
        text:
          <<: *layer
          files: ["${base-path}/internal/text/**"]
          allow: [&text github.com/sluice/sluice/internal/text/, *private, *textview, *budget, *spelling,
            &notice github.com/sluice/sluice/internal/notice$, *event, *headroom, *eventops, *lang, *plugin, *graph, *load]
        schedule:
          <<: *layer
          files: ["${base-path}/internal/schedule/*.go"]
          allow: [&schedule github.com/sluice/sluice/internal/schedule$, *lang, *load]
        cache:
          <<: *layer
          files: ["${base-path}/internal/cache/*.go"]
          allow: [&cache github.com/sluice/sluice/internal/cache$, *budget, *plugin, *load]
        lookup:
          <<: *layer
          files: ["${base-path}/internal/lookup/*.go"]
          allow: [&lookup github.com/sluice/sluice/internal/lookup$, *private, *event, *plugin, *cache,
            &parallel github.com/sluice/sluice/internal/parallel$]
        bus:
          <<: *layer
          files: ["${base-path}/internal/bus/*.go"]
          allow: [&bus github.com/sluice/sluice/internal/bus$, *event, *plugin]
        config:
          <<: *layer
          files: ["${base-path}/internal/config/**"]
          allow: [&config github.com/sluice/sluice/internal/config, *spelling, *event, *eventops, *lang, *plugin, *graph, *load,
            *text]
        monitor:
          <<: *layer
          files: ["${base-path}/internal/monitor/*.go"]
          allow: [&monitor github.com/sluice/sluice/internal/monitor$, *plugin, *load]
        delivery:
          <<: *layer
          files: ["${base-path}/internal/delivery/**"]
          allow: [&delivery github.com/sluice/sluice/internal/delivery, *private, *budget, *notice,
            &backoff github.com/sluice/sluice/internal/backoff$, *event, *headroom, *store, *eventops, *plugin, *monitor]
        plugintest:
          <<: *layer
          files: ["${base-path}/plugin/plugintest/*.go"]
          allow: [*private, *event, *eventops, *plugin, *graph, *load, *delivery]
        net:
          <<: *layer
          files: ["${base-path}/internal/net/**"]
          allow: [&net github.com/sluice/sluice/internal/net, *private, *budget, *notice, *backoff, *event, *lang, *plugin, *graph, *load,
            *text, *monitor, *delivery]
        wire:
          <<: *layer
          files: ["${base-path}/internal/wire/**"]
          allow: [&wire github.com/sluice/sluice/internal/wire, *textview, *spelling, *notice, *backoff, *event, *plugin, *text,
            *net, *parallel]
        queue:
          <<: *layer
          files: ["${base-path}/internal/queue/**"]
          allow: [&queue github.com/sluice/sluice/internal/queue, *private, *budget, *notice, *backoff, *event, *headroom, *store,
            *eventops, *plugin, *load, *monitor, *wire]
        # A plugin imports no other plugin, apart from the four packages that end this list.
        plugins:
          <<: *layer
          files: ["${base-path}/internal/plugins/**", "!${base-path}/internal/plugins/all/**"]
          allow: [*private, *textview, *budget, *spelling, *notice, *backoff, *event, *headroom, *store, *eventops, *lang, *plugin, *graph,
            *load, *text, *schedule, *cache, *lookup, *bus, *delivery, *net, *wire, *queue, *parallel,
            github.com/sluice/sluice/internal/plugins/filter/ruby/rubycode$,
            github.com/sluice/sluice/internal/plugins/output/elasticsearch/bulk$,
            github.com/sluice/sluice/internal/plugins/filter/date$, github.com/sluice/sluice/internal/plugins/filter/grok$]
        # Its anchor is in cli. In one list, depguard lets an entry hide a shorter one that it starts with.
        all:
          <<: *layer
          files: ["${base-path}/internal/plugins/all/*.go"]
          allow: [*private, *plugin, *load, *bus, *queue, github.com/sluice/sluice/internal/plugins/]
        engine:
          <<: *layer
          files: ["${base-path}/internal/engine/*.go"]
          allow: [&engine github.com/sluice/sluice/internal/engine$, *private, *budget, *spelling, *notice, *event, *store,
            *eventops, *plugin, *graph, *load, *config, *monitor, *delivery, *queue]
        trial:
          <<: *layer
          files: ["${base-path}/internal/trial/*.go"]
          allow: [&trial github.com/sluice/sluice/internal/trial$, *spelling, *event, *eventops, *lang, *plugin, *graph, *load, *text,
            *config, *engine]
        supervisor:
          <<: *layer
          files: ["${base-path}/internal/supervisor/*.go"]
          allow: [&supervisor github.com/sluice/sluice/internal/supervisor$, *spelling, *lang, *plugin, *graph, *load, *config,
            *monitor, *engine]
        ui:
          <<: *layer
          files: ["${base-path}/internal/ui/*.go"]
          allow: [&ui github.com/sluice/sluice/internal/ui$, *budget, *event, *plugin, *graph, *load, *config, *monitor, *engine, *trial,
            *supervisor]
        api:
          <<: *layer
          files: ["${base-path}/internal/api/*.go"]
          allow: [&api github.com/sluice/sluice/internal/api$, *budget, *event, *plugin, *graph, *load, *config, *monitor, *delivery,
            *net, *engine, *supervisor, *ui]
        cli:
          <<: *layer
          files: ["${base-path}/internal/cli/**"]
          allow: [&cli github.com/sluice/sluice/internal/cli, *budget, *spelling, *event, *headroom, *store, *eventops, *plugin, *graph, *load,
            *text, *net, *config, *monitor, *delivery, *engine, *trial, *supervisor, *ui, *api]
        sluice:
          <<: *layer
          files: ["${base-path}/*.go"]
          allow: [&sluice github.com/sluice/sluice$, *budget, *event, *plugin, *graph, *load, *config, *monitor, *queue,
            &all github.com/sluice/sluice/internal/plugins/all$, *engine, *supervisor, *cli]
        cmd:
          <<: *layer
          files: ["${base-path}/cmd/**"]
          allow: [*sluice]
        examples:
          <<: *layer
          files: ["${base-path}/examples/**"]
          allow: [*event, *plugin, *sluice]
        bench:
          <<: *layer
          files: ["${base-path}/bench/**"]
          allow: [*event, *net, *wire, *engine, *api]
        # A package that no rule above covers may import nothing, not even the standard library.
        no-layer:
          files:
            - $all
            - "!${base-path}/*.go"
            - "!${base-path}/{event,plugin,plugin/plugintest,e2e}/*.go"
            - "!${base-path}/{cmd,examples,bench}/**"
            - "!${base-path}/internal/{private,textview,budget,spelling,notice,backoff,parallel,headroom,eventops,schedule,cache,lookup,bus,monitor,engine,trial,supervisor,ui,api}/*.go"
            - "!${base-path}/internal/{store,lang,graph,load,text,config,delivery,net,wire,queue,plugins,cli}/**"
          list-mode: strict
          allow: [nothing$]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests, and the helpers that only tests import, may use any layer.
      - path: _test\.go$|/(linktest|elastictest|httpfake|fence)/
        linters: [depguard]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
