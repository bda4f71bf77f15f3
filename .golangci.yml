version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errname
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - testifylint
    - thelper
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 25
    misspell:
      ignore-rules: [rela] # ELF's relocations
    testifylint:
      disable: [require-error]
    depguard:
      rules:
        one-database:
          files: ["!**/internal/state/store/**"]
          deny:
            - pkg: go.etcd.io/bbolt
              desc: only internal/state/store opens the database
        one-broker:
          files: ["!**/internal/service/cluster/**", "!$test"]
          deny:
            - pkg: github.com/nats-io/nats.go
              desc: only internal/service/cluster talks to the broker
        workers-have-no-database:
          files: ["**/internal/{cluster,worker}/*.go"]
          deny:
            - pkg: lilygate/internal/state/store
              desc: the daemon alone owns the database
            - pkg: lilygate/internal/service/control
              desc: it leads to the database
        # Imports point one way: from the commands and the daemon down to the decisions.
        below-the-daemon:
          files: ["**/internal/**", "!**/internal/service/daemon/**", "!$test"]
          deny:
            - pkg: lilygate/internal/service/daemon
              desc: only commands use the daemon
        campaigns-know-no-state:
          files:
            - "**/internal/{archive,build,campaign,chroot,commit,diff,fuzz,lineage,ptrace,sandbox,scout,shipped,upstream}/*.go"
          deny:
            - pkg: lilygate/internal/state/store
              desc: a campaign is a function from a job to a report
            - pkg: lilygate/internal/state/config
              desc: a campaign is a function from a job to a report
            - pkg: lilygate/internal/policy/queue
              desc: a campaign knows nothing of schedules
        pages-only-show:
          files: ["**/internal/{page,render}/*.go", "!$test"]
          deny:
            - pkg: lilygate/internal/state/store
              desc: web reads the database, and gives page the values
            - pkg: net/http
              desc: web serves the pages
            - pkg: lilygate/internal/service/control
              desc: overview has the values
        decisions-are-pure:
          files: ["**/internal/{aim,budget,change,gate,linkage,literal,locate,machine,oracle,pair,queue,review,sanitizer,trace}/*.go", "!$test"]
          deny:
            - pkg: os
              desc: effects sit at the edge
            - pkg: net$
              desc: effects sit at the edge
            - pkg: net/http
              desc: effects sit at the edge
            - pkg: lilygate/internal/run/sandbox
              desc: effects sit at the edge
            - pkg: lilygate/internal/run/ptrace
              desc: trace has the values
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [lilygate]
    gofumpt:
      module-path: lilygate
