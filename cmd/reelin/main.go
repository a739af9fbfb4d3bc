// Command reelin turns crawlers into a video library with no duplicates.
package main

import (
	"os"

	"github.com/reelin-dev/reelin/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
