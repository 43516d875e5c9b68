//go:build linux

package job_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/testkit/apptest"
)

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

// heldPort returns a port on which nothing can listen outside a jail until release.
func heldPort(t *testing.T) (port int, release func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	release = func() { _ = listener.Close() }
	t.Cleanup(release)
	return portOf(listener), release
}

func TestJailedCodeReachesTheServicesPortsAndNoOther(t *testing.T) {
	t.Parallel()
	serve := func(word string) int {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, word) }))
		t.Cleanup(server.Close)
		return portOf(server.Listener)
	}
	listed, other := serve("listed"), serve("other")
	ask := fmt.Sprintf("curl -sS localhost:%d", listed)
	settings := fmt.Sprintf("services: {api: {ports: %d}}\nsetup: %s\n", listed, ask)
	p := newProject(t, jailed+settings, oneLane("a", ask+" | cmp a"), "")
	p.modelRuns(fmt.Sprintf("%s > a; curl -s localhost:%d >> a", ask, other))

	lane := p.lane(0)

	require.NoError(t, lane.err, lane.log)
	assert.Equal(t, "listed", string(lane.Changes[0].Content))
	assert.Contains(t, p.lastPrompt(), fmt.Sprintf("api (port %d)", listed))
	assert.NoError(t, p.verify().err)
}

// counter is a server that tells each client how many came before it with a line, and ends at the line "stop".
const counter = `cat > counter <<'END'
use IO::Socket::INET;
open(my $file, '>', 'written-by-the-service') if $ARGV[1];
my $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$ARGV[0]", Listen => 5, ReuseAddr => 1) or die $!;
while (my $client = $server->accept) { my $line = <$client> or next; die "told to stop" if $line =~ /stop/; print $client $count++ . "\n" }
END
echo 'exec 3<>/dev/tcp/127.0.0.1/$1; echo $2 >&3; cat <&3' > ask`

func TestAServicesCommandStaysUpForTheJobAndStartsAfreshWithEachSetUp(t *testing.T) {
	eachJail(t, func(t *testing.T, jail string) {
		port, release := heldPort(t)
		ask := fmt.Sprintf("bash ask %d next", port)
		settings := fmt.Sprintf("services: {counter: {ports: %d, run: perl counter %[1]d %s}}\nsetup: test $(%s) = 0\n", port, map[string]string{jailed: "write"}[jail], ask)
		p := newProject(t, jail+settings, oneLane("a", "grep 1 a && "+ask), counter)
		p.modelRuns(ask + " > a")
		if jail == unconfined {
			assert.ErrorContains(t, p.lane(0).err, "is in use")
			release()
		}

		lane := p.lane(0)
		verify := p.verify()

		require.NoError(t, lane.err, lane.log)
		assert.NoFileExists(t, filepath.Join(lane.dir, "written-by-the-service"))
		require.NoError(t, verify.err, verify.log)
		assert.Equal(t, ledger.Proven, verify.Lanes[0].Proof, verify.log)
		if jail == unconfined {
			_, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
			assert.Error(t, err, "the service outlived the job")
		}
	})
}

func TestNoRepairIsPaidForOnceAServiceHasEnded(t *testing.T) {
	t.Parallel()
	const untilGone = "while test -n \"$(bash ask 4000 next)\"; do :; done; sleep 1"
	p := newProject(t, jailed+"services: {counter: {ports: 4000, run: perl counter 4000}}", oneLane("a", "bash ask 4000 next | grep ."), counter)
	p.modelRuns("touch a; bash ask 4000 stop; " + untilGone)

	lane := p.lane(0)

	assert.ErrorContains(t, lane.err, "the service counter has ended")
	assert.Contains(t, lane.Lanes[0].Output, "told to stop")
	assert.Len(t, p.prompts(), 1)
}

func TestWhatIsMissingStopsTheJobForFreeAndNamesTheLineToAdd(t *testing.T) {
	t.Parallel()
	closed, release := heldPort(t)
	release()
	for _, c := range []struct{ settings, verify, want string }{
		{"", "cd . && absent-tool test", "needs absent-tool, which is not installed; add it to the set-up steps"},
		{"", "docker compose run tests", "add `services: {NAME: {ports: [PORT]}}`"},
		{fmt.Sprintf("services: {db: {ports: %d}}", closed), "", fmt.Sprintf("add its container with `ports: [\"%d:%[1]d\"]`", closed)},
		{"services: {db: {ports: 4000, run: absent-server}}", "", "the service db needs absent-server"},
		{"services: {db: {ports: 4000, run: 'sleep 600 &'}}", "", "must be a command that stays in the foreground"},
		{"services: {db: {run: sleep 600, ready: absent-client}}", "", "the service db needs absent-client"},
		{"setup: 'echo > /dev/tcp/127.0.0.1/5432'", "", "add `services: {NAME: {ports: [5432]}}`"},
		{"setup: curl -s https://" + npmHost, "", `add "npm" to ` + "`network:`"},
		{"registries: {team: {url: 'https://npm.example.test', token_env: TEAM_TOKEN}}", "", "add `TEAM_TOKEN: ${{ secrets.TEAM_TOKEN }}`"},
	} {
		p := newProject(t, jailed+c.settings, step(1, "a.txt", strings.TrimSuffix("test -f a.txt && "+c.verify, " && ")), "")

		lane := p.lane(0)

		assert.ErrorContains(t, lane.err, c.want)
		assert.Equal(t, ledger.Environment, lane.Lanes[0].Cause, c.want)
		assert.Empty(t, p.provider.Requests(), c.want)
	}
}

func TestRealDatabasesServeJailedCode(t *testing.T) {
	requireToolchains(t)
	initdb, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	require.NotEmpty(t, initdb)
	// Each way names a PostgreSQL URL and a Redis port.
	play := func(t *testing.T, services, database string, redisPort int) {
		psql := "psql -Atv ON_ERROR_STOP=1 " + database
		redis := fmt.Sprint("redis-cli -p ", redisPort)
		setup := fmt.Sprintf("setup: ['%s -c \"drop table if exists words; create table words (word text)\"', '%s set word hello']\n", psql, redis)
		verify := fmt.Sprintf(`%s -f seed.sql && test "$(%[1]s -c 'select distinct word from words')" = "$(%s get word)"`, psql, redis)
		p := newProject(t, jailed+setup+services, oneLane("seed.sql", verify), "")
		p.modelRuns(fmt.Sprintf(`echo "insert into words values ('$(%s get word)')" > seed.sql; %s -f seed.sql`, redis, psql))

		lane := p.lane(0)
		require.NoError(t, lane.err, lane.log)
		assert.Contains(t, p.modelSaw(), "INSERT 0 1")
		verified := p.verify()
		require.NoError(t, verified.err, verified.log)
		assert.Equal(t, ledger.Proven, verified.Lanes[0].Proof, verified.log)
	}

	t.Run("as commands", func(t *testing.T) {
		play(t, `
services:
  postgres:
    ports: [5432]
    run: |
      export PATH=$(echo /usr/lib/postgresql/*/bin):$PATH PGDATA=$(mktemp -d)
      initdb --username postgres --no-sync
      postgres -k "$PGDATA"
    ready: pg_isready -h localhost
  redis: {ports: [6379], run: redis-server --save ""}
`, "postgres://postgres@localhost/postgres", 6379)
	})

	t.Run("on the runner, as containers are", func(t *testing.T) {
		database := apptest.StartPostgres(t).NewDatabase(t)
		address, err := url.Parse(database)
		require.NoError(t, err)
		address.RawQuery = ""
		port, release := heldPort(t)
		release()
		redis := exec.CommandContext(t.Context(), "redis-server", "--bind", "127.0.0.1", "--port", fmt.Sprint(port), "--save", "")
		require.NoError(t, redis.Start())
		t.Cleanup(func() { _ = redis.Wait() })
		require.Eventually(t, func() bool { return exec.Command("redis-cli", "-p", fmt.Sprint(port), "ping").Run() == nil }, time.Minute, 50*time.Millisecond)

		play(t, fmt.Sprintf("services: {postgres: {ports: %s}, redis: {ports: %d}}", address.Port(), port), address.String(), port)
	})
}
