package media

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// minRelease is the first ffmpeg with -fps_mode, and the noise filter's drop.
var minRelease = []int{5, 1}

var (
	versionLine   = regexp.MustCompile(`^\S+ version (\S{1,40})`)
	releaseNumber = regexp.MustCompile(`^n?(\d+)\.(\d+)`)
)

// Open is [New] for a caller that is about to work on videos: it also refuses
// programs that do not run or are too old, under which every video would fail.
func Open(ctx context.Context, cfg Config) (*Tools, error) {
	t, err := New(cfg)
	if err != nil {
		return nil, err
	}
	if _, err := t.Version(ctx); err != nil {
		return nil, err
	}
	return t, nil
}

// Version returns ffmpeg's version as it prints it. It is an error for ffmpeg
// or ffprobe to be of a release that is too old.
func (t *Tools) Version(ctx context.Context) (string, error) {
	version, err := checkVersion(ctx, t.ffmpeg)
	if err != nil {
		return "", err
	}
	_, err = checkVersion(ctx, t.ffprobe)
	return version, err
}

func checkVersion(ctx context.Context, program string) (string, error) {
	var out bytes.Buffer
	if err := run(ctx, program, Job{Args: []string{"-version"}, Stdout: &out, Timeout: time.Minute}); err != nil {
		// The cause is quoted and not wrapped, since no video is at fault.
		return "", fmt.Errorf("%s does not run: %s", program, err.Error())
	}
	line := versionLine.FindStringSubmatch(out.String())
	if line == nil {
		return "", fmt.Errorf("%s is no part of ffmpeg: it answers -version with %.40q", program, out.String())
	}
	version := line[1]
	release := releaseNumber.FindStringSubmatch(version)
	if release == nil {
		return version, nil // a build from git, such as N-118000-g1a2b3c
	}
	major, _ := strconv.Atoi(release[1])
	minor, _ := strconv.Atoi(release[2])
	if slices.Compare([]int{major, minor}, minRelease) < 0 {
		return "", fmt.Errorf("%s is version %s, and reelin needs ffmpeg %d.%d or later; install a newer one, or name one with --ffmpeg and --ffprobe",
			program, version, minRelease[0], minRelease[1])
	}
	return version, nil
}
