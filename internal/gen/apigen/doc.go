// Package apigen holds the client and the server interface that are generated
// from api/openapi.yaml.
package apigen
