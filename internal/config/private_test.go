package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSecretFlagsAreWiped(t *testing.T) {
	const line = "serve --token abc --data d --database-url=postgres://u:p@h --stores {} --ytdlp-args=-pabc"
	args := strings.Fields(strings.Clone(line))
	assert.Equal(t, strings.Fields(line), HideSecretFlags(args))
	assert.Equal(t, "serve --token *** --data d --database-url=**************** --stores ** --ytdlp-args=*****", strings.Join(args, " "))
}
