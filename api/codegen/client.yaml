package: apigen
output: internal/gen/apigen/client.gen.go
generate:
  client: true
additional-imports:
  - { package: github.com/reelin-dev/reelin/internal/model, alias: . }
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [SHA256, MIME, VTT]
