// Finder scores the search for videos beside yt-dlp's generic extractor, on the
// saved pages in the folder that PAGES names.
//
// The folder has NAME.html files, and labels.json, which lists the videos of the
// pages that have any:
//
//	{"heron.html": [{"titles": ["Grey heron"], "best": ["heron-1080"], "lesser": ["heron-360"]}]}
//
// Each of best and lesser is a part of a URL. A video with "optional": true may be
// taken or left. The pages are served on loopback with their addresses rewritten
// to it, and neither program can reach another host.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

func main() {
	peer := flag.Bool("peer", true, "score yt-dlp too")
	verbose := flag.Bool("v", false, "list what is wrong on each page")
	flag.Parse()
	dir := os.Getenv("PAGES")
	if dir == "" {
		fmt.Println("not run: PAGES names no folder of saved pages; see docs/benchmarks.md")
		return
	}
	if err := run(dir, *peer, *verbose); err != nil {
		log.Fatal(err)
	}
}

// A finder returns what it would download from each page, by the page's name.
type finder struct {
	name string
	find func(s *site, pages []string) (map[string][]download, error)
}

type download struct{ url, title string }

func run(dir string, peer, verbose bool) error {
	pages, labels, err := readFolder(dir)
	if err != nil {
		return err
	}
	s := serve(dir)
	defer s.Close()
	finders := []finder{{"reelin", findWithReelin}}
	if peer {
		finders = append(finders, finder{"yt-dlp", findWithYtdlp})
	}
	for _, f := range finders {
		found, err := f.find(s, pages)
		if err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
		var total score
		for _, page := range pages {
			for _, mistake := range total.add(labels[page], found[page]) {
				if verbose {
					fmt.Printf("  %s: %s\n", page, mistake)
				}
			}
		}
		fmt.Printf("%-7s %s\n", f.name, total)
	}
	return nil
}

func readFolder(dir string) (pages []string, labels map[string][]label, err error) {
	text, err := os.ReadFile(filepath.Join(dir, "labels.json"))
	if err != nil {
		return nil, nil, err
	}
	if err := json.Unmarshal(text, &labels); err != nil {
		return nil, nil, fmt.Errorf("read labels.json: %w", err)
	}
	for page := range labels {
		if _, err := os.Stat(filepath.Join(dir, page)); err != nil {
			return nil, nil, fmt.Errorf("labels.json names a page that is missing: %w", err)
		}
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".html" {
			pages = append(pages, entry.Name())
		}
	}
	if err == nil && len(pages) == 0 {
		err = errors.New("the folder has no .html file")
	}
	return pages, labels, err
}
