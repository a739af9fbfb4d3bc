package: apigen
output: internal/gen/apigen/client.gen.go
generate:
  client: true
additional-imports:
  - { package: github.com/reelin-dev/reelin/internal/model, alias: . }
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [SHA256, MIME, VTT]
  # Every operation gets one call that returns the *http.Response, which the
  # command line reads with decode. This leaves out a second client with a type
  # for each answer, which would more than double the file.
  user-templates:
    client-with-responses.tmpl: |
      {{""}}
