package cli

import "github.com/spf13/cobra"

// addCommands lists every command, under the headings that help shows.
func addCommands(root *cobra.Command, p *program) {
	section(root, "Crawl")
	section(root, "Library",
		group("video", "List, edit, import and export videos"),// video commands

	)
	section(root, "Sites and archives")// site commands

	section(root, "Operate",
		newSettingsCommand(p),
		newVersionCommand(p),
	)
}

func section(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short}
	cmd.AddCommand(commands...)
	return cmd
}
