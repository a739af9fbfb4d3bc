package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/config"
)

func newSettingsCommand(p *program) *cobra.Command {
	type setting struct {
		Flag     string        `json:"flag"`
		Variable string        `json:"variable"`
		Key      string        `json:"key"`
		Value    string        `json:"value"`
		Origin   config.Origin `json:"origin"`
		Help     string        `json:"help"`
	}
	return &cobra.Command{
		Use:   "settings",
		Short: "List every setting, its value and where that came from",
		Long: `List every setting, its value and where that came from. Secrets are hidden.

A setting such as --host-rate is taken from its flag, else from the variable
REELIN_HOST_RATE, else from the key host_rate in the config file. That file is
--config-file, else config.yaml in the data folder or in ~/.config/reelin.`,
		RunE: func(*cobra.Command, []string) error {
			var settings []setting
			for _, s := range p.cfg.Settings() {
				help := strings.ReplaceAll(s.Help, "`", "")
				settings = append(settings, setting{"--" + s.Name, s.Variable(), s.Key(), s.Display(), p.cfg.Origin(s.Name), help})
			}
			return p.print(map[string]any{"config_file": p.cfg.File, "settings": settings}, func(w io.Writer) {
				if p.cfg.File != "" {
					p.notef("Config file: %s", p.cfg.File)
				}
				var t term.Table
				for _, s := range settings {
					t.Row(s.Flag, s.Help)
					if s.Value != "" {
						t.Row("", "= "+s.Value+" ("+string(s.Origin)+")")
					}
				}
				t.Write(w)
			})
		},
	}
}
