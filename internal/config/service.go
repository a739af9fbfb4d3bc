package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
)

// service is where packaging/reelin.service keeps things. A command on the
// service's data folder takes the service's settings. With others it would
// store videos where the service does not look for them.
type service struct {
	// home is the home folder of its user, and its data folder by default.
	home string
	// file holds its variables.
	file string
}

var packagedService = service{home: "/var/lib/reelin", file: "/etc/default/reelin"}

// variables returns the service's variables, or nil if this command is not on
// its data folder. data is the folder that the command was given, if any.
func (s service) variables(data, home string) (map[string]string, error) {
	variables := map[string]string{}
	text, err := readText(s.file)
	if err == nil {
		variables = parseVariables(string(text))
	}
	own := cmp.Or(variables["REELIN_DATA"], s.home)
	switch {
	case !sameFolder(cmp.Or(data, home), own) && (data != "" || home != s.home):
		return nil, nil
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("cannot read the service's settings in %s; allow it with: sudo chgrp reelin %[1]s && sudo chmod 640 %[1]s", s.file)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("read the service's settings in %s: %w", s.file, err)
	}
	variables["REELIN_DATA"] = own
	return variables, nil
}

func sameFolder(a, b string) bool {
	resolve := func(path string) string {
		resolved, _ := filepath.EvalSymlinks(path) // a folder that is missing is itself
		return cmp.Or(resolved, filepath.Clean(path))
	}
	return resolve(a) == resolve(b)
}

// The syntax of an EnvironmentFile, from systemd.exec(5): a value is any number
// of quoted parts, which may span lines, and then the rest of the line.
const (
	quotedPart = `'[^']*'|"(?:\\.|[^"\\])*"`
	plainPart  = `(?:\\.|[^\\\n])*`
)

var (
	assignment   = regexp.MustCompile(`(?ms)^[ \t]*([A-Za-z_]\w*)[ \t]*=[ \t]*((?:(?:` + quotedPart + `)[ \t]*)*)(` + plainPart + `)`)
	quoted       = regexp.MustCompile(`(?s)` + quotedPart)
	quotedEscape = regexp.MustCompile("\\\\(?:\n|([\"\\\\`$]))")
	plainEscape  = regexp.MustCompile(`\\(?:\n|(.))|[ \t]+$`)
)

// parseVariables reads a file as systemd does, which passes over any line that
// is no assignment.
func parseVariables(text string) map[string]string {
	variables := map[string]string{}
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		name, quotedParts, rest := match[1], match[2], match[3]
		var value strings.Builder
		for _, part := range quoted.FindAllString(quotedParts, -1) {
			inside := part[1 : len(part)-1]
			if part[0] == '"' {
				inside = quotedEscape.ReplaceAllString(inside, "$1")
			}
			value.WriteString(inside)
		}
		variables[name] = value.String() + plainEscape.ReplaceAllString(rest, "$1")
	}
	return variables
}
