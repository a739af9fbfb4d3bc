// Package examples holds crawlers to read and copy. The demo runs one of them.
package examples

import _ "embed"

//go:embed demo_site.py
var demoSite string

// DemoSite returns the text of demo_site.py.
func DemoSite() string { return demoSite }
