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
    testifylint:
      disable: [require-error]
    depguard:
      rules:
        one-database:
          files: ["!**/internal/store/**"]
          deny:
            - pkg: go.etcd.io/bbolt
              desc: only internal/store opens the database
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [lilygate]
    gofumpt:
      module-path: lilygate
