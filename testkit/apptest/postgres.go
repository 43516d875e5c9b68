package apptest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// Password is that of the user in every URL that Postgres gives.
const Password = "a-database-password"

// Postgres is a PostgreSQL server on loopback.
type Postgres struct {
	bin, dir  string
	port      int
	settings  []string
	cmd       *exec.Cmd
	databases atomic.Int64
}

// shared is the server that a package's tests have in common.
var shared struct {
	once   sync.Once
	server *Postgres
	err    error
}

// NewDatabase returns the URL of an empty database on the package's shared server. Its TestMain must call StopShared.
func NewDatabase(t testing.TB) string {
	t.Helper()
	bin := findPostgres(t)
	shared.once.Do(func() {
		// Nothing crashes this server, so it need not wait for the disk.
		shared.server = &Postgres{bin: bin, settings: []string{"-c", "fsync=off"}}
		shared.err = shared.server.create()
	})
	require.NoError(t, shared.err)
	return shared.server.NewDatabase(t)
}

// StopShared removes the server that NewDatabase started, if there is one.
func StopShared() {
	if shared.server != nil {
		shared.server.remove()
	}
}

// StartPostgres starts a server for one test, which may crash it.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	p := &Postgres{bin: findPostgres(t)}
	t.Cleanup(p.remove)
	require.NoError(t, p.create())
	return p
}

// findPostgres skips the test under -short, and without PostgreSQL unless this is CI.
func findPostgres(t testing.TB) (folder string) {
	t.Helper()
	if testing.Short() {
		t.Skip("starts PostgreSQL")
	}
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

// create makes the server's files, and starts it on a free port.
func (p *Postgres) create() (err error) {
	// The folder of t.TempDir is closed to other users.
	p.dir, err = os.MkdirTemp("", "planlane-postgres-")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(p.dir, "password"), []byte(Password), 0o600); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if err := run(exec.Command("chown", "-R", "postgres:", p.dir)); err != nil {
			return err
		}
	}
	err = run(p.command("initdb", "--no-sync", "--no-locale", "--encoding=UTF8", "--username=planlane", "--auth=scram-sha-256", "--pwfile=password", "data"))
	if err != nil {
		return err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	p.port = free.Addr().(*net.TCPAddr).Port
	return errors.Join(free.Close(), p.Start())
}

func (p *Postgres) remove() {
	p.Crash()
	_ = os.RemoveAll(p.dir)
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

func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}

// Start starts the server, again after a Crash, and waits until it answers.
func (p *Postgres) Start() error {
	cmd := p.command("postgres", append([]string{"-D", "data", "-h", "127.0.0.1", "-p", fmt.Sprint(p.port), "-k", ""}, p.settings...)...)
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd = cmd
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err := p.exec("SELECT 1"); err == nil || time.Now().After(deadline) {
			return err
		}
	}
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
