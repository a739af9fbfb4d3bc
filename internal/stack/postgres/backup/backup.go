// Package backup copies the private database into a file, and makes a new
// database from such a file. The file is an archive of pg_dump, so PostgreSQL's
// own tools read it too. It holds no videos: those are in the stores.
package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/reelin-dev/reelin/internal/stack/postgres"
)

// Write saves one consistent moment of the database at databaseURL, which may
// be in use. The file appears whole or not at all, replacing any at path, and
// only its owner can read it, since crawlers' secrets are in it.
func Write(ctx context.Context, programs postgres.Programs, databaseURL, path string) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, cause(err))
	}
	defer file.Cleanup() //nolint:errcheck // It fails only to remove a temporary file.
	dump := tool(ctx, programs, "pg_dump", "--format=custom", "--no-owner", "--no-privileges")
	dump.Stdout = file.File
	if err := runOn(dump, databaseURL); err != nil {
		return fmt.Errorf("no backup was written: %w", err)
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return fmt.Errorf("no backup was written: %w", err)
	}
	return nil
}

// Check reports why the file at path cannot be restored into target, if so.
func Check(ctx context.Context, target postgres.Config, path string) error {
	archive, _, err := open(ctx, target, path)
	if err == nil {
		archive.Close()
	}
	return err
}

// Restore makes the database target from the file at path. It refuses to
// replace a database, and a failure leaves none. The caller keeps other
// processes away from target.
func Restore(ctx context.Context, target postgres.Config, path string) error {
	archive, programs, err := open(ctx, target, path)
	if err != nil {
		return err
	}
	defer archive.Close()

	staging := target
	staging.Dir += ".restoring"
	if err := os.RemoveAll(staging.Dir); err != nil {
		return fmt.Errorf("clear away an interrupted restore: %w", err)
	}
	defer os.RemoveAll(staging.Dir)
	server, err := postgres.Start(ctx, staging)
	if err != nil {
		return fmt.Errorf("make a database to restore into: %w", err)
	}
	load := tool(ctx, programs, "pg_restore", "--single-transaction", "--no-owner", "--no-privileges")
	load.Stdin = archive
	err = runOn(load, server.URL())
	if err == nil {
		// A dump has no statistics, without which the first searches are slow.
		err = runOn(tool(ctx, programs, "vacuumdb", "--analyze-only"), server.URL())
	}
	server.Close()
	if err != nil {
		return fmt.Errorf("nothing was restored from %s, which may be damaged or cut short: %w", path, err)
	}
	if err := os.Rename(staging.Dir, target.Dir); err != nil {
		return fmt.Errorf("move the restored database into place: %w", err)
	}
	return nil
}

// open returns the archive at path if it is one of ours and target is vacant.
func open(ctx context.Context, target postgres.Config, path string) (*os.File, postgres.Programs, error) {
	if _, err := os.Lstat(target.Dir); !errors.Is(err, fs.ErrNotExist) {
		return nil, postgres.Programs{}, fmt.Errorf("%s already holds a library, which a restore never replaces: choose a new folder with --data", filepath.Dir(target.Dir))
	}
	programs, err := postgres.Find(ctx, target)
	if err != nil {
		return nil, programs, err
	}
	archive, err := os.Open(path)
	if err != nil {
		return nil, programs, fmt.Errorf("cannot read %s: %w", path, cause(err))
	}
	var contents bytes.Buffer
	list := tool(ctx, programs, "pg_restore", "--list")
	list.Stdin, list.Stdout = archive, &contents
	if err = run(list); err == nil && !strings.Contains(contents.String(), " TABLE public videos ") {
		err = errors.New("it holds another database")
	}
	if err == nil {
		_, err = archive.Seek(0, io.SeekStart)
	}
	if err != nil {
		archive.Close()
		return nil, programs, fmt.Errorf("%s is not a reelin backup that PostgreSQL %d can read: %w", path, programs.Major, err)
	}
	return archive, programs, nil
}

// tool prepares one of PostgreSQL's client programs, deaf to the user's own
// PG* variables.
func tool(ctx context.Context, programs postgres.Programs, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, programs.Path(name), args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") })
	return cmd
}

// runOn runs a tool on a database. The password goes by the environment, since
// every user of the machine can read a command line.
func runOn(cmd *exec.Cmd, databaseURL string) error {
	u, err := url.Parse(databaseURL)
	if err != nil {
		return errors.New("the database's address is not a URL")
	}
	password, _ := u.User.Password()
	u.User = url.User(u.User.Username())
	cmd.Args = append(cmd.Args, "--no-password", "--dbname="+u.String())
	cmd.Env = append(cmd.Env, "PGPASSWORD="+password)
	return run(cmd)
}

// run reports a failure in the tool's own first words.
func run(cmd *exec.Cmd) error {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	err := cmd.Run()
	if first, _, _ := strings.Cut(stderr.String(), "\n"); err != nil && first != "" {
		return errors.New(first)
	}
	return err
}

// cause strips the operation and path from a file error.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
