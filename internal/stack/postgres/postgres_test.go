package postgres_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/stack/postgres"
)

const (
	patience = time.Minute
	tick     = 10 * time.Millisecond
	ownerEnv = "POSTGRES_TEST_OWNER"
)

// TestMain doubles as a process that owns a server, for tests to kill.
func TestMain(m *testing.M) {
	dir := os.Getenv(ownerEnv)
	if dir == "" {
		os.Exit(m.Run())
	}
	server, err := postgres.Start(context.Background(), configFor(dir))
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	fmt.Println(server.URL())
	_, _ = io.Copy(io.Discard, os.Stdin)
	server.Close()
}

func configFor(dir string) postgres.Config {
	return postgres.Config{Dir: dir, Bin: os.Getenv("REELIN_POSTGRES_BIN"), Disposable: true}
}

func start(t *testing.T, cfg postgres.Config) *postgres.Server {
	t.Helper()
	server, err := postgres.Start(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return server
}

// startOwner runs cmd, a copy of this test binary, and returns what it prints.
func startOwner(t *testing.T, cmd *exec.Cmd, dir string, env ...string) *bufio.Scanner {
	t.Helper()
	cmd.Env = append(append(os.Environ(), ownerEnv+"="+dir), env...)
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { stdin.Close(); _ = cmd.Wait() })
	return bufio.NewScanner(stdout)
}

func line(t *testing.T, s *bufio.Scanner) string {
	t.Helper()
	require.True(t, s.Scan())
	require.True(t, strings.HasPrefix(s.Text(), "postgres://"), s.Text())
	return s.Text()
}

// query runs statements and returns the last value that they select.
func query(url, statements string) (value string, err error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, statements).ReadAll()
	if err == nil && len(results[len(results)-1].Rows) > 0 {
		value = string(results[len(results)-1].Rows[0][0])
	}
	return value, err
}

func mustQuery(t *testing.T, url, statements string) string {
	t.Helper()
	value, err := query(url, statements)
	require.NoError(t, err)
	return value
}

const (
	write = "set synchronous_commit = on; create table kept as select 'yes' as answer"
	read  = "select answer from kept"
)

func serverPID(t *testing.T, dir string) int {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "data/postmaster.pid"))
	require.NoError(t, err)
	first, _, _ := strings.Cut(string(text), "\n")
	pid, err := strconv.Atoi(first)
	require.NoError(t, err)
	return pid
}

func TestServer(t *testing.T) {
	t.Parallel()
	// Private, and far too long for a socket's name.
	parent := filepath.Join(t.TempDir(), strings.Repeat("影片 'a' $b/", 20))
	require.NoError(t, os.MkdirAll(parent, 0o700))
	cfg := configFor(filepath.Join(parent, "postgres"))
	cfg.Disposable = false
	server := start(t, cfg)
	mustQuery(t, server.URL(), write)

	t.Run("refuses another password", func(t *testing.T) {
		u, err := url.Parse(server.URL())
		require.NoError(t, err)
		u.User = url.UserPassword(u.User.Username(), "guess")
		_, err = query(u.String(), read)
		require.ErrorContains(t, err, "password authentication failed")
	})

	t.Run("comes back at the same URL after it is killed", func(t *testing.T) {
		killed := serverPID(t, cfg.Dir)
		require.NoError(t, syscall.Kill(killed, syscall.SIGKILL))
		require.Eventually(t, func() bool {
			answer, _ := query(server.URL(), read)
			return answer == "yes" && serverPID(t, cfg.Dir) != killed
		}, patience, tick)
	})

	t.Run("can be copied while it runs", func(t *testing.T) {
		// The copy's pid file names a live server, and its modes are too loose.
		copied := configFor(filepath.Join(t.TempDir(), "postgres"))
		require.NoError(t, os.CopyFS(copied.Dir, os.DirFS(cfg.Dir)))
		assert.Equal(t, "yes", mustQuery(t, start(t, copied).URL(), read))
		assert.Equal(t, "yes", mustQuery(t, server.URL(), read))
	})

	t.Run("is left alone by another major version", func(t *testing.T) {
		server.Close()
		path := filepath.Join(cfg.Dir, "data/PG_VERSION")
		version, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, []byte("99\n"), 0o600))
		_, err = postgres.Start(t.Context(), cfg)
		require.ErrorContains(t, err, "was made by PostgreSQL 99")
		require.NoError(t, os.WriteFile(path, version, 0o600))
		assert.Equal(t, "yes", mustQuery(t, start(t, cfg).URL(), read))
	})
}

func TestServerEndsWithItsOwner(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "postgres")
	owner := exec.Command(os.Args[0])
	url := line(t, startOwner(t, owner, dir, "LC_ALL=xx_XX.ISO-8859-1", "PGCLIENTENCODING=LATIN1", "PGPORT=1"))
	assert.Equal(t, "UTF8 éж", mustQuery(t, url, "select current_setting('server_encoding') || lower(' ÉЖ')"))
	mustQuery(t, url, write)
	require.NoError(t, owner.Process.Kill())
	require.Eventually(t, func() bool {
		_, err := os.Stat(filepath.Join(dir, "data/postmaster.pid"))
		return os.IsNotExist(err)
	}, patience, tick, "the server outlives its owner")

	// This time the next start does not wait for the old server to go.
	owner = exec.Command(os.Args[0])
	line(t, startOwner(t, owner, dir))
	require.NoError(t, owner.Process.Kill())
	assert.Equal(t, "yes", mustQuery(t, start(t, configFor(dir)).URL(), read))
}

func TestInterruptedCreation(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	dir := filepath.Join(parent, "postgres")
	halfway := func() bool {
		_, err := os.Stat(dir + ".new/data/PG_VERSION")
		return err == nil
	}

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		assert.Eventually(t, halfway, patience, time.Millisecond)
	}()
	_, err := postgres.Start(ctx, configFor(dir))
	require.ErrorIs(t, err, context.Canceled)
	left, err := os.ReadDir(parent)
	require.NoError(t, err)
	assert.Empty(t, left)

	owner := exec.Command(os.Args[0])
	startOwner(t, owner, dir)
	require.Eventually(t, halfway, patience, time.Millisecond)
	require.NoError(t, owner.Process.Kill())
	mustQuery(t, start(t, configFor(dir)).URL(), write)
	assert.NoDirExists(t, dir+".new")
}

func TestOrdinaryUser(t *testing.T) {
	t.Parallel()
	home, err := os.MkdirTemp("", "postgres-test-")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	self, err := os.ReadFile(os.Args[0])
	require.NoError(t, err)
	owner := exec.Command(filepath.Join(home, "owner"))
	syscall.ForkLock.RLock() // a child forked now would keep the file busy
	err = os.WriteFile(owner.Path, self, 0o755)
	syscall.ForkLock.RUnlock()
	require.NoError(t, err)
	if os.Geteuid() == 0 {
		const nobody = 65534
		require.NoError(t, os.Chown(home, nobody, nobody))
		owner.Dir = home
		owner.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	mustQuery(t, line(t, startOwner(t, owner, filepath.Join(home, "postgres"))), write)
}

func TestMissingProgramsMakeNothing(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "postgres")
	_, err := postgres.Start(t.Context(), postgres.Config{Dir: dir, Bin: t.TempDir()})
	require.ErrorIs(t, err, postgres.ErrNotInstalled)
	require.ErrorContains(t, err, "--postgres-bin")
	assert.NoDirExists(t, dir)
}

func TestForeignFolderIsLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	notes := filepath.Join(dir, "notes.txt")
	require.NoError(t, os.WriteFile(notes, nil, 0o600))
	_, err := postgres.Start(t.Context(), configFor(dir))
	require.ErrorContains(t, err, "holds no readable database")
	assert.FileExists(t, notes)
}
