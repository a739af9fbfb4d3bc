package cli

import (
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/version"
)

func newVersionCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			build := map[string]string{"version": version.String(), "go": runtime.Version(), "platform": platform}
			return p.print(build, func(w io.Writer) {
				fmt.Fprintf(w, "reelin %s (%s, %s)\n", version.String(), runtime.Version(), platform)
			})
		},
	}
}
