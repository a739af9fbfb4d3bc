version: "2"
run:
  timeout: 30m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - (github.com/jackc/pgx/v5.Tx).Rollback
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: context-keys-type
        - name: early-return
        - name: error-naming
        - name: error-return
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
    # Imports point one way: cli, node, api and web, app, worker, workflows,
    # activities, the other internal packages, db.
    depguard:
      rules:
        temporal-server:
          files: ["$all", "!**/internal/stack/temporal/**"]
          deny:
            - { pkg: go.temporal.io/server, desc: only internal/stack/temporal links the Temporal server }
        spider:
          files: ["**/spider/**", "!$test"]
          deny:
            - { pkg: go.temporal.io, desc: spider knows nothing of Temporal }
            - { pkg: github.com/jackc, desc: spider knows nothing of Postgres }
            - { pkg: github.com/reelin-dev/reelin/internal/library, desc: spider knows nothing of videos }
            - { pkg: github.com/reelin-dev/reelin/internal/crawler/protocol, desc: spider knows nothing of videos }
        below-cli:
          files: ["$all", "!$test", "!**/cmd/**", "!**/internal/cli/**"]
          deny:
            - { pkg: github.com/reelin-dev/reelin/internal/cli, desc: imports point away from cli }
            - { pkg: github.com/reelin-dev/reelin/internal/stack, desc: only cli starts a node }
        below-node:
          files: ["$all", "!$test", "!**/internal/cli/**", "!**/internal/stack/**"]
          deny:
            - { pkg: github.com/reelin-dev/reelin/api$, desc: only node serves the API }
            - { pkg: github.com/reelin-dev/reelin/internal/web$, desc: only node serves the pages }
            - { pkg: github.com/reelin-dev/reelin/worker$, desc: only node starts a worker }
        below-api:
          files: ["$all", "!$test", "!**/internal/stack/**", "!**/api/**", "!**/internal/web/**"]
          deny:
            - { pkg: github.com/reelin-dev/reelin/internal/app$, desc: app is called by the API and the pages }
        below-app:
          files: ["$all", "!$test", "!**/internal/stack/**", "!**/internal/app/**", "!**/worker/**"]
          deny:
            - { pkg: github.com/reelin-dev/reelin/workflows$, desc: app starts workflows and worker registers them }
        below-workflows:
          files: ["$all", "!$test", "!**/internal/stack/**", "!**/internal/app/**", "!**/worker/**", "!**/workflows/**"]
          deny:
            - { pkg: github.com/reelin-dev/reelin/activities$, desc: workflows call activities }
  exclusions:
    presets: [std-error-handling]
    rules:
      # decode closes the body, but bodyclose cannot see into a generic function.
      - { linters: [bodyclose], path: internal/cli/, source: 'decode\[' }
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/reelin-dev/reelin]
