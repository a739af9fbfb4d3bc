package config

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACommandOnTheServicesFolderTakesItsSettings(t *testing.T) {
	t.Parallel()
	s := service{home: t.TempDir(), file: filepath.Join(t.TempDir(), "reelin")}
	write(t, s.file, "\uFEFF#REELIN_LISTEN=:1\r\nREELIN_STORE_DIR = \"/srv/my videos\"\r\nREELIN_HOST_RATE=2\r\nAWS_ACCESS_KEY_ID=key\r\n")
	write(t, filepath.Join(s.home, "config.yaml"), "store_dir: /elsewhere\ndownloads: 3\n")
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(s.home, link))
	load := func(vars env, args ...string) Config {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		AddFlags(flags)
		require.NoError(t, flags.Parse(args))
		c, err := loadBeside(s, flags, func(name string) string { return vars[name] })
		require.NoError(t, err)
		return c
	}

	for _, c := range []Config{load(env{"HOME": s.home}), load(nil, "--data", s.home+"/"), load(env{"REELIN_DATA": link})} {
		assert.Equal(t, "/srv/my videos", c.StoreDir)
		assert.Equal(t, FromService, c.Origin("store-dir"))
		assert.Equal(t, 3, c.Downloads)
		assert.Equal(t, "127.0.0.1:8080", c.Listen)
		assert.Equal(t, env{"AWS_ACCESS_KEY_ID": "key"}, c.ServiceVariables)
	}
	assert.InDelta(t, 5, load(env{"HOME": s.home, "REELIN_HOST_RATE": "5"}).HostRate, 0)
	assert.Equal(t, "/other/library", load(env{"HOME": s.home}, "--data", "/other").StoreDir)
	assert.Equal(t, "/home/me/.local/share/reelin/library", load(env{"HOME": "/home/me"}).StoreDir)

	write(t, s.file, "REELIN_DATA=/srv/reelin\n")
	assert.Equal(t, "/srv/reelin", load(env{"HOME": s.home}).Data)
}

func TestParseVariables(t *testing.T) {
	t.Parallel()
	assert.Equal(t, env{"A": `one "two" # three`, "B": "x\nC=y", "D": `$ \n"`, "E": "joined up ", "F": ""}, parseVariables(`
; G=comment
no assignment
  A = one "two" # three  
B='x
C=y'
D="\$ \n\""
E=joined \
up\ 
F=`))
}

func checkQuoting(t *testing.T, value string) {
	if !utf8.ValidString(value) {
		return
	}
	parseVariables(value)
	written := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
	require.Equal(t, env{"A": value, "B": "b"}, parseVariables("A="+written+"\nB=b\n"))
}

func TestAnyQuotedValueReadsBack(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		value := make([]byte, random.IntN(12))
		for i := range value {
			const alphabet = "a= \t\n\\\"'#$"
			value[i] = alphabet[random.IntN(len(alphabet))]
		}
		checkQuoting(t, string(value))
	}
}

func FuzzParseVariables(f *testing.F) {
	f.Add("a \"b\"\n\\")
	f.Fuzz(checkQuoting)
}
