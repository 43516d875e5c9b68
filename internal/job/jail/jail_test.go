//go:build linux

package jail_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/internal/agent/harness"
	"planlane/internal/job/jail"
	"planlane/testkit/jailtest"
)

// As `fetch direct|proxied URL`, the test binary is the HTTP client in the jail.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "fetch" {
		os.Exit(m.Run())
	}
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	if os.Args[2] == "proxied" {
		transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(os.Getenv("HTTPS_PROXY")) }
	}
	response, err := (&http.Client{Transport: transport}).Get(os.Args[3])
	if err != nil {
		fmt.Println(err)
		return
	}
	defer response.Body.Close()
	_, _ = io.Copy(os.Stdout, response.Body)
}

// runner is a made-up machine: a home that holds the workspace and the runner's files.
type runner struct {
	*testing.T
	home    string
	env     map[string]string
	options jail.Options
	refused chan jail.Refusal
}

func newRunner(t *testing.T) *runner {
	jailtest.Require(t)
	home := filepath.Join(t.TempDir(), "home")
	r := &runner{T: t, home: home, refused: make(chan jail.Refusal, 50)}
	r.env = map[string]string{"HOME": home, "PATH": "/usr/bin:/bin", "RUNNER_TEMP": home + "/work/_temp"}
	r.options = jail.Options{
		Workspace: home + "/work/project", GitStandIn: home + "/work/_temp/git", Home: home + "/work/_temp/cache",
		Scratch: t.TempDir(), Shown: map[string]string{"/run/objects": home + "/work/project/.git/objects"},
		Getenv:  func(name string) string { return r.env[name] },
		Network: jail.Network{Refused: func(refusal jail.Refusal) { r.refused <- refusal }},
	}
	for _, name := range []string{"work/project/.git/config", "work/project/.git/objects/pack", "work/_temp/git/HEAD", "work/_temp/cache/kept"} {
		r.write(name, "")
	}
	return r
}

func (r *runner) write(name, content string) string {
	name = filepath.Join(r.home, name)
	require.NoError(r, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(r, os.WriteFile(name, []byte(content), 0o755))
	return name
}

func (r *runner) run(p harness.Process) (string, error) {
	ctx := r.Context()
	j, err := jail.New(ctx, r.options)
	require.NoError(r, err)
	p.Dir, p.Env = r.options.Workspace, []string{"PATH=" + r.env["PATH"]}
	cmd, release, err := j.Command(ctx, p)
	require.NoError(r, err)
	defer release()
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func script(text string) harness.Process {
	return harness.Process{Argv: []string{"/bin/sh", "-c", text}}
}

func (r *runner) output(p harness.Process) string {
	r.Helper()
	output, err := r.run(p)
	require.NoError(r, err, output)
	return output
}

// which returns those of the paths that pass a test, such as -e or -w, inside the jail.
func (r *runner) which(test string, paths ...string) []string {
	return strings.Fields(r.output(script(fmt.Sprintf(`for p in %s; do if test %s $p; then echo $p; fi; done`, strings.Join(paths, " "), test))))
}

func (r *runner) fetch(how, address, gateway string) string {
	self, err := os.Executable()
	require.NoError(r, err)
	return r.output(harness.Process{Argv: []string{self, "fetch", how, address}, Visible: []string{self}, Gateways: strings.Fields(gateway)})
}

func TestOnlyTheWorkspaceAndCachesAreWritable(t *testing.T) {
	r := newRunner(t)
	workspace, cache := r.options.Workspace, r.options.Home

	writable := r.which("-w", workspace, cache, "/", "/usr/bin", "/etc", "/run", "/run/objects", "/proc/sys/kernel/hostname")
	assert.Equal(t, []string{workspace, cache}, writable)

	r.output(script("echo a > made; echo b > " + cache + "/made; echo c > ../beside; echo d > .git/config"))
	assert.FileExists(t, workspace+"/made")
	assert.FileExists(t, cache+"/made")
	assert.NoFileExists(t, workspace+"/../beside")
	config, err := os.ReadFile(workspace + "/.git/config")
	require.NoError(t, err)
	assert.Empty(t, config)
}

func TestAReadOnlyProgramCannotWriteTheWorkspace(t *testing.T) {
	r := newRunner(t)
	p := script("touch made || touch .git/made")
	p.ReadOnly = true

	output, err := r.run(p)

	require.Error(t, err)
	assert.Equal(t, 2, strings.Count(output, "Read-only file system"), output)
}

func TestABlankedFileLooksEmptyAndStaysAsItWas(t *testing.T) {
	r := newRunner(t)
	notes := r.write("work/project/notes", "planted")
	p := script("cat notes; echo other > notes || rm notes || echo refused")
	p.Blanked = []string{notes}

	output := r.output(p)

	assert.NotContains(t, output, "planted")
	assert.Contains(t, output, "refused")
	assert.Equal(t, "planted", r.output(script("cat notes")))
}

func TestTheRunnersFilesAndSocketsAreOutOfSight(t *testing.T) {
	r := newRunner(t)
	socket := filepath.Join(r.home, "daemon.sock")
	require.NoError(t, syscall.Mknod(socket, syscall.S_IFSOCK|0o600, 0))
	r.env["GITHUB_ENV"] = r.write("work/_temp/_runner_file_commands/set_env", "")
	r.env["PATH"] += ":" + r.home + ":" + r.env["RUNNER_TEMP"] + ":" + filepath.Dir(r.write("bin/tool", ""))

	visible := r.which("-e", ".git/HEAD", ".git/config", socket, r.env["GITHUB_ENV"], r.write(".netrc", ""), r.write("work/other/file", ""))

	assert.Equal(t, []string{".git/HEAD"}, visible)
}

func TestToolchainsAreShownWithoutTheCredentialsBesideThem(t *testing.T) {
	r := newRunner(t)
	shown := []string{
		r.write(".nvm/versions/v22/bin/node", ""), r.write(".nvm/versions/v22/lib/npm.js", ""),
		r.write(".cargo/bin/cargo", ""), r.write(".rustup/settings.toml", ""),
		r.write("jdk/release", ""), r.write("sdk/header.h", ""),
	}
	r.env["PATH"] += ":" + r.home + "/.nvm/versions/v22/bin:" + r.home + "/.cargo/bin:relative:/absent/bin"
	r.env["JAVA_HOME"], r.env[jail.ReadVariable] = r.home+"/jdk", r.home+"/sdk"

	assert.Equal(t, shown, r.which("-e", append(shown, r.write(".cargo/credentials.toml", ""))...))
	assert.Empty(t, r.which("-w", shown...))

	r.env[jail.ReadVariable] = r.home
	_, err := jail.New(t.Context(), r.options)
	assert.ErrorContains(t, err, "holds neither the home folder")
}

func TestALinkOnThePathShowsThePackageThatItLeadsIntoAndNothingElse(t *testing.T) {
	r := newRunner(t)
	const venv = ".local/share/pipx/venvs/poetry/"
	link := func(target, name string) string {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(r.home, name)), 0o755))
		require.NoError(t, os.Symlink(target, filepath.Join(r.home, name)))
		return filepath.Join(r.home, name)
	}
	shown := []string{
		link(r.write(venv+"bin/poetry", ""), ".local/bin/poetry"), r.write(venv+"pyvenv.cfg", ""),
		link(r.write("pythons/3.13/bin/python3", ""), venv+"bin/python"), r.write("pythons/3.13/lib/os.py", ""),
		link(r.write(".local/lib/node_modules/pnpm/bin/pnpm.cjs", ""), ".local/bin/pnpm"),
	}
	own := []string{link(r.write("src/tool/bin/tool", ""), ".local/bin/tool"), r.write("src/tool/.env", ""), r.write(".local/share/keyrings/login", "")}
	r.env["PATH"] += ":" + r.home + "/.local/bin"

	assert.Equal(t, shown, r.which("-e", append(shown, own...)...))
}

func TestNoProcessOrVariableOfTheJobCanBeSeen(t *testing.T) {
	t.Setenv("JOB_TOKEN", "the-token-of-the-job")
	r := newRunner(t)

	output := r.output(script("env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep CapEff /proc/self/status; ls -l /proc/self/fd"))

	assert.Contains(t, output, "PATH=/usr/bin")
	assert.Contains(t, output, "CapEff:\t0000000000000000")
	assert.NotContains(t, output, "the-token-of-the-job")
	assert.NotContains(t, output, os.Args[0])
	assert.NotContains(t, output, "socket:")
}

func TestNodeSaysNothingOfTheProxyOnStandardError(t *testing.T) {
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("this test needs Node.js")
	}
	r := newRunner(t)
	r.env["PATH"] += ":" + filepath.Dir(node)

	// Only some versions raise this warning by themselves.
	output := r.output(harness.Process{Argv: []string{node, "-e", "process.emitWarning('experimental', {code: 'UNDICI-EHPA'}); console.log('ran')"}})

	assert.Equal(t, "ran", strings.TrimSpace(output))
}

func TestAProgramKeepsItsExitCodeAndLeavesNoChild(t *testing.T) {
	r := newRunner(t)

	// The child holds the output open, so run returns only once it is gone.
	_, err := r.run(script("setsid sleep 600 & exit 7"))
	assert.EqualError(t, err, "exit status 7")

	_, err = r.run(script("kill -9 $$"))
	assert.EqualError(t, err, "exit status 137")

	output, err := r.run(harness.Process{Argv: []string{r.write("hidden/tool", "#!/bin/sh")}})
	assert.EqualError(t, err, "exit status 126")
	assert.Contains(t, output, jail.ReadVariable)
}

func serve(t *testing.T, start func(http.Handler) *httptest.Server) (*httptest.Server, *atomic.Int32) {
	var hits atomic.Int32
	server := start(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		hits.Add(1)
		_, _ = io.WriteString(w, "reached")
	}))
	t.Cleanup(server.Close)
	return server, &hits
}

func TestTheGatewayIsTheOnlyDirectConnection(t *testing.T) {
	r := newRunner(t)
	gateway, _ := serve(t, httptest.NewServer)
	other, hits := serve(t, httptest.NewServer)
	address := gateway.Listener.Addr().String()

	assert.Equal(t, "reached", r.fetch("direct", gateway.URL, address))
	assert.Contains(t, r.fetch("direct", other.URL, address), "connection refused")
	assert.Contains(t, r.fetch("direct", gateway.URL, ""), "connection refused")
	assert.Zero(t, hits.Load())
}

func TestTheProxyReachesOnlyListedHosts(t *testing.T) {
	for scheme, start := range map[string]func(http.Handler) *httptest.Server{"http": httptest.NewServer, "https": httptest.NewTLSServer} {
		t.Run(scheme, func(t *testing.T) {
			r := newRunner(t)
			listed, _ := serve(t, start)
			other, hits := serve(t, start)
			_, otherPort, _ := net.SplitHostPort(other.Listener.Addr().String())
			r.options.Network.Open = jail.Allowlist{listed.Listener.Addr().String(), "localhost:" + otherPort}

			assert.Equal(t, "reached", r.fetch("proxied", listed.URL, ""))
			assert.Regexp(t, "Forbidden|`network:`", r.fetch("proxied", other.URL, ""))
			assert.Equal(t, jail.Refusal{Reason: jail.Unlisted, Address: other.Listener.Addr().String()}, <-r.refused)
			assert.Regexp(t, "Forbidden|must be listed as an address", r.fetch("proxied", scheme+"://localhost:"+otherPort, ""),
				"a listed name must not lead to the runner itself")
			assert.Zero(t, hits.Load())
		})
	}
}

func TestAJailThatCannotStartSaysWhyAndWhatToDo(t *testing.T) {
	r := newRunner(t)
	t.Setenv("PATH", r.home)
	_, err := jail.New(t.Context(), r.options)
	assert.ErrorContains(t, err, "install the package bubblewrap")

	r.write("bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
	_, err = jail.New(t.Context(), r.options)
	assert.ErrorContains(t, err, "setting up uid map: Permission denied")
	assert.ErrorContains(t, err, "apparmor_restrict_unprivileged_userns=0")
	assert.ErrorContains(t, err, "`jail: none`")
}

func TestARunnerThatLivesInASystemFolderIsHiddenToo(t *testing.T) {
	r := newRunner(t)
	inside, err := filepath.Glob("/usr/share/*")
	require.NoError(t, err)
	require.NotEmpty(t, r.which("-e", inside...))

	r.env["RUNNER_TEMP"] = "/usr/share"

	assert.Empty(t, r.which("-e", inside...))
	assert.Empty(t, r.which("-w", "/usr/share"))
}

func TestAPersonsProjectOnThePathShowsOnlyItsPrograms(t *testing.T) {
	r := newRunner(t)
	program := r.write("src/shop/bin/rails", "")
	r.env["PATH"] += ":" + filepath.Dir(program)

	assert.Equal(t, []string{program}, r.which("-e", program, r.write("src/shop/.env", ""), r.write("src/shop/.git/config", "")))
}

func TestTheJobIsToldOfEachProgramThatMayWriteTheWorkspace(t *testing.T) {
	r := newRunner(t)
	var existed []bool
	r.options.MayWrite = func() {
		_, err := os.Stat(r.options.Workspace + "/made")
		existed = append(existed, err == nil)
	}
	reader := script("true")
	reader.ReadOnly = true

	r.output(reader)
	r.output(script("touch made"))

	assert.Equal(t, []bool{false, true}, existed)
}

func TestTheFolderAboveABinIsShownOnlyIfItIsAToolchain(t *testing.T) {
	r := newRunner(t)
	programs := []string{r.write("Documents/work/bin/backup", ""), r.write("Documents/home/.bin/sync", ""), r.write("tools/npm/node_modules/.bin/tsc", "")}
	for _, program := range programs {
		r.env["PATH"] += ":" + filepath.Dir(program)
	}
	shown := append([]string{r.write("tools/npm/node_modules/typescript/tsc.js", "")}, programs...)
	own := []string{r.write("Documents/work/salaries.csv", ""), r.write("Documents/home/diary.txt", ""), r.write("tools/npm/.npmrc", "")}

	assert.Equal(t, shown, r.which("-e", append(own, shown...)...))
}
