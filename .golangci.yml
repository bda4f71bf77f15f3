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
      # packaging/check-imports.sh looks at what is imported indirectly.
      rules:
        # A group imports only itself and those above it in docs/design.md. So each of these rules keeps one group
        # from all that come before it. Tests may import any.
        debian-comes-later:
          files: ["**/internal/{blob,digest,tomlfile}/**", "!$test"]
          deny: [{pkg: lilygate/internal/debian, desc: &order "docs/design.md gives the order of the groups"}]
        model-comes-later:
          files: ["**/internal/{blob,digest,tomlfile,debian}/**", "!$test"]
          deny: [{pkg: lilygate/internal/model, desc: *order}]
        run-comes-later:
          files: ["**/internal/{blob,digest,tomlfile,debian,model}/**", "!$test"]
          deny: [{pkg: lilygate/internal/run, desc: *order}]
        lang-comes-later:
          files: ["**/internal/{blob,digest,tomlfile,debian,model,run}/**", "!$test"]
          deny: [{pkg: lilygate/internal/lang, desc: *order}]
        git-comes-later:
          files: ["**/internal/{blob,digest,tomlfile,debian,model,run,lang}/**", "!$test"]
          deny: [{pkg: lilygate/internal/git, desc: *order}]
        check-comes-later:
          files: ["**/internal/{blob,digest,tomlfile,debian,model,run,lang,git}/**", "!$test"]
          deny: [{pkg: lilygate/internal/check, desc: *order}]
        campaign-comes-later:
          files: ["**/internal/{blob,digest,tomlfile,debian,model,run,lang,git,check}/**", "!$test"]
          deny: [{pkg: lilygate/internal/campaign, desc: *order}]
        policy-comes-later:
          files: ["**/internal/{blob,digest,tomlfile,debian,model,run,lang,git,check,campaign}/**", "!$test"]
          deny: [{pkg: lilygate/internal/policy, desc: *order}]
        state-comes-later:
          files: ["**/internal/{blob,digest,tomlfile,debian,model,run,lang,git,check,campaign,policy}/**", "!$test"]
          deny: [{pkg: lilygate/internal/state, desc: *order}]
        show-comes-later:
          files: ["**/internal/{blob,digest,tomlfile,debian,model,run,lang,git,check,campaign,policy,state}/**", "!$test"]
          deny: [{pkg: lilygate/internal/show, desc: *order}]
        service-comes-later:
          files: ["**/internal/{blob,digest,tomlfile,debian,model,run,lang,git,check,campaign,policy,state,show}/**", "!$test"]
          deny: [{pkg: lilygate/internal/service, desc: *order}]
        fixtures-are-for-tests:
          files: ["!**/internal/fixture/**", "!$test"]
          deny:
            - {pkg: lilygate/internal/fixture, desc: only tests use it}
            - {pkg: lilygate/internal/debian/archive/archivetest, desc: only tests use it}
        one-database:
          files: ["!**/internal/state/store/**"]
          deny: [{pkg: go.etcd.io/bbolt, desc: only state/store opens the database}]
        one-broker:
          files: ["!**/internal/service/cluster/**", "!$test"]
          deny: [{pkg: github.com/nats-io, desc: only service/cluster talks to the broker}]
        # sandbox serves the jail's loopback, and tarball is the proxy to upstream's servers.
        one-client-of-mirrors:
          files:
            - "!**/internal/{debian/archive,run/sandbox,check/tarball,fixture}/**"
            - "!**/internal/service/{auth,control,daemon,notify,web}/**"
            - "!$test"
          deny: [{pkg: net/http, desc: only debian/archive talks to mirrors}]
        only-commands-start-services:
          files: ["**/internal/**", "!$test"]
          deny:
            - {pkg: lilygate/internal/service/daemon, desc: only cmd/lilygate starts it}
            - {pkg: lilygate/internal/service/worker, desc: only cmd/lilygate starts it}
        pages-only-show:
          files: ["**/internal/show/**", "!$test"]
          deny: [{pkg: lilygate/internal/state/store, desc: service/web reads the database and passes values}]
        decisions-are-pure:
          files:
            - "**/internal/{model,policy}/**"
            - "**/internal/{debian/libdeps,lang/literal}/*.go"
            - "**/internal/check/{buildflow,locate,oracle,sanitizer,solve}/*.go"
            - "!$test"
          deny:
            - {pkg: os, desc: &edge "effects sit at the edge"}
            - {pkg: io/fs, desc: *edge}
            - {pkg: net$, desc: *edge}
            - {pkg: lilygate/internal/blob, desc: *edge}
            - {pkg: lilygate/internal/run/sandbox, desc: *edge}
            - {pkg: lilygate/internal/run/ptrace, desc: model/trace has the values}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [lilygate]
    gofumpt:
      module-path: lilygate

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
