// Package model holds the types that the API, the pages and the command line
// share. They are generated from api/openapi.yaml.
package model
