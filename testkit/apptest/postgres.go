package apptest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// Password is that of the user in every URL that Postgres gives.
const Password = "a-database-password"

// Postgres is a server of a test's own.
type Postgres struct {
	t         testing.TB
	bin, dir  string
	port      int
	cmd       *exec.Cmd
	databases atomic.Int64
}

// StartPostgres starts a new server, which ends with the test. Without PostgreSQL it skips the test, or fails it in CI.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	p := &Postgres{t: t, bin: findPostgres(t)}
	// The folder of t.TempDir is closed to other users.
	var err error
	p.dir, err = os.MkdirTemp("", "planlane-postgres-")
	require.NoError(t, err)
	t.Cleanup(func() {
		p.Crash()
		require.NoError(t, os.RemoveAll(p.dir))
	})
	require.NoError(t, os.WriteFile(filepath.Join(p.dir, "password"), []byte(Password), 0o600))
	if os.Geteuid() == 0 {
		p.run(exec.Command("chown", "-R", "postgres:", p.dir))
	}
	p.run(p.command("initdb", "--no-sync", "--no-locale", "--encoding=UTF8", "--username=planlane", "--auth=scram-sha-256", "--pwfile=password", "data"))

	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p.port = free.Addr().(*net.TCPAddr).Port
	require.NoError(t, free.Close())
	p.Start()
	return p
}

func findPostgres(t testing.TB) (folder string) {
	t.Helper()
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		return filepath.Dir(debian[len(debian)-1])
	}
	if found, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(found)
	}
	const missing = "needs PostgreSQL's server: install Debian's postgresql, or put initdb and postgres on the PATH"
	if os.Getenv("CI") != "" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}

// command runs a program as Debian's user postgres if the test runs as root, which PostgreSQL refuses.
func (p *Postgres) command(program string, arguments ...string) *exec.Cmd {
	line := append([]string{filepath.Join(p.bin, program)}, arguments...)
	if os.Geteuid() == 0 {
		line = append([]string{"setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups", "--pdeathsig=QUIT"}, line...)
	}
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir = p.dir
	return cmd
}

func (p *Postgres) run(cmd *exec.Cmd) {
	output, err := cmd.CombinedOutput()
	require.NoError(p.t, err, "%s", output)
}

// Start starts the server, again after a Crash, and waits until it answers.
func (p *Postgres) Start() {
	p.cmd = p.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", fmt.Sprint(p.port), "-k", "")
	require.NoError(p.t, p.cmd.Start())
	require.Eventually(p.t, func() bool { return p.exec("SELECT 1") == nil }, time.Minute, 50*time.Millisecond, "PostgreSQL does not answer")
}

// Crash stops the server without a checkpoint.
func (p *Postgres) Crash() {
	if p.cmd != nil {
		_ = p.cmd.Process.Signal(syscall.SIGQUIT)
		_ = p.cmd.Wait()
		p.cmd = nil
	}
}

// NewDatabase returns the URL of an empty database.
func (p *Postgres) NewDatabase(t testing.TB) string {
	name := fmt.Sprint("queue", p.databases.Add(1))
	require.NoError(t, p.exec("CREATE DATABASE "+name))
	return p.url(name)
}

func (p *Postgres) url(database string) string {
	return fmt.Sprintf("postgres://planlane:%s@127.0.0.1:%d/%s?sslmode=disable", Password, p.port, database)
}

func (p *Postgres) exec(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, p.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
