package: apigen
output: internal/gen/apigen/server.gen.go
generate:
  echo-server: true
additional-imports:
  - { package: github.com/reelin-dev/reelin/internal/model, alias: . }
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [SHA256, MIME, VTT]
