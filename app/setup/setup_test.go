package setup_test

import (
	"bufio"
	"cmp"
	"context"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/app/setup"
	"planlane/testkit/fakegithub"
	"planlane/testkit/fakegithub/schema"
)

// session is one run of the command, against the stand-in.
type session struct {
	*testing.T
	github *fakegithub.GitHub
	// page is the address that the command printed.
	page   *url.URL
	folder string
	cancel func()
	// wait returns the rest of the output, once the command has ended.
	wait func() (string, error)
}

func serveGitHub(t *testing.T) *fakegithub.GitHub {
	server := httptest.NewUnstartedServer(nil)
	g := fakegithub.New(t, fakegithub.Options{URL: "http://" + server.Listener.Addr().String()})
	mux := http.NewServeMux()
	mux.Handle("/", g)
	mux.Handle("/app-manifests/", &httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: schema.Optional(t).Transport(g)})
	server.Config.Handler = mux
	server.Start()
	t.Cleanup(server.Close)
	return g
}

func start(t *testing.T, args ...string) *session {
	s := &session{T: t, github: serveGitHub(t), folder: filepath.Join(t.TempDir(), "the keys")}
	ctx, cancel := context.WithCancel(t.Context())
	output, input := io.Pipe()
	command := setup.NewCommand()
	command.SilenceUsage, command.SilenceErrors = true, true
	command.SetOut(input)
	command.SetArgs(append([]string{"--url", "https://planlane.example.com/", "--github-url", s.github.URL(), "--dir", s.folder, "--no-browser"}, args...))
	go func() { input.CloseWithError(command.ExecuteContext(ctx)) }()

	lines := bufio.NewReader(output)
	for s.page == nil {
		line, err := lines.ReadString('\n')
		require.NoError(t, err)
		s.page, _ = url.ParseRequestURI(strings.TrimSpace(line))
	}
	s.cancel, s.wait = cancel, sync.OnceValues(func() (string, error) {
		rest, err := io.ReadAll(lines)
		return string(rest), err
	})
	go func() { _, _ = s.wait() }()
	t.Cleanup(func() { cancel(); _, _ = s.wait() })
	return s
}

// send returns the status, and the page or the address that it redirects to.
func (s *session) send(request *http.Request) (int, string) {
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(s, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s, err)
	return response.StatusCode, cmp.Or(response.Header.Get("Location"), string(body))
}

func (s *session) request(method, address string, form url.Values) *http.Request {
	request, err := http.NewRequest(method, address, strings.NewReader(form.Encode()))
	require.NoError(s, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return request
}

func (s *session) get(address string) (int, string) {
	return s.send(s.request(http.MethodGet, address, nil))
}

func (s *session) post(address string, form url.Values) string {
	_, page := s.send(s.request(http.MethodPost, address, form))
	return page
}

func attribute(page, before string) string {
	return html.UnescapeString(regexp.MustCompile(before + `="([^"]*)"`).FindStringSubmatch(page)[1])
}

// confirm submits both forms, and returns the address that GitHub sends the browser back to.
func (s *session) confirm() string {
	_, page := s.get(s.page.String())
	page = s.post(attribute(page, "action"), url.Values{"manifest": {attribute(page, `"manifest" value`)}})
	return s.post(s.github.URL()+"/settings/apps", url.Values{"draft": {attribute(page, `"draft" value`)}, "name": {"Lanes"}})
}

func (s *session) file(name string) string {
	content, err := os.ReadFile(filepath.Join(s.folder, name))
	require.NoError(s, err)
	return string(content)
}

func TestTheCredentialsAreOnlyTheOwners(t *testing.T) {
	s := start(t)

	status, page := s.get(s.confirm())
	output, err := s.wait()

	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, status)
	app := s.github.Registration()
	assert.Equal(t, "admin", app.Owner)
	assert.NotContains(t, app.Permissions, "members")
	assert.Equal(t, string(fakegithub.AppKey()), s.file("private-key.pem"))
	assert.Equal(t, app.WebhookSecret, s.file("webhook-secret"))
	assert.Contains(t, s.file("app.env"), "PLANLANE_APP_ID=1001\n")
	assert.Equal(t, "*\n", s.file(".gitignore"))
	assert.Contains(t, output, "--private-key-file '"+s.folder)
	assert.Contains(t, output, "planlane init --github --app planlane --app-id 1001")
	for _, secret := range []string{app.WebhookSecret, "PRIVATE KEY"} {
		assert.NotContains(t, output+page, secret)
	}
	if runtime.GOOS != "windows" {
		for name, mode := range map[string]os.FileMode{"": 0o700, "private-key.pem": 0o600, "webhook-secret": 0o600, "app.env": 0o600} {
			info, err := os.Stat(filepath.Join(s.folder, name))
			require.NoError(t, err)
			assert.Equal(t, mode, info.Mode().Perm(), name)
		}
	}
}

func TestOnlyThisRunsLinksAreTaken(t *testing.T) {
	s := start(t)
	state, back := s.page.Query().Get("state"), s.confirm()
	assert.Equal(t, "127.0.0.1", s.page.Hostname())

	for _, address := range []string{"http://" + s.page.Host, strings.Replace(back, state, "", 1), strings.Replace(back, state, strings.ToLower(state), 1)} {
		status, page := s.get(address)
		assert.Equal(t, http.StatusForbidden, status, address)
		assert.NotContains(t, page, state)
	}
	renamed := s.request(http.MethodGet, back, nil)
	renamed.Host = "other.example.com"
	status, _ := s.send(renamed)
	assert.Equal(t, http.StatusForbidden, status)
	status, _ = s.get(strings.Replace(back, "code=", "code=..%2F", 1))
	assert.Equal(t, http.StatusBadRequest, status)
	assert.Empty(t, s.github.Requests())

	status, _ = s.get(back)
	assert.Equal(t, http.StatusOK, status)
}

func TestAReloadMakesGoodAFailure(t *testing.T) {
	s := start(t)
	back := s.confirm()

	_, page := s.get(back + "wrong")
	assert.Contains(t, page, "could not be fetched (GitHub answered 404")
	obstacle := filepath.Join(s.folder, "private-key.pem")
	require.NoError(t, os.Mkdir(obstacle, 0o700))
	_, page = s.get(back)
	assert.Contains(t, page, "could not be saved")
	require.NoError(t, os.Remove(obstacle))
	status, _ := s.get(back)

	assert.Equal(t, http.StatusOK, status)
	assert.Equal(t, string(fakegithub.AppKey()), s.file("private-key.pem"))
}

func TestGivingUpLeavesNothing(t *testing.T) {
	s := start(t)

	s.cancel()
	_, err := s.wait()

	require.ErrorContains(t, err, "no credentials were saved")
	assert.NoDirExists(t, s.folder)
}

func TestBadOptionsAreRefusedBeforeAnythingIsMade(t *testing.T) {
	taken := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(taken, "private-key.pem"), []byte("old"), 0o600))
	const good = "--url=https://planlane.example.com"
	for want, args := range map[string][]string{
		"give --url https://HOST":    {},
		"is not a server's address":  {"--url", "planlane.example.com"},
		"GitHub cannot reach":        {"--url", "http://localhost:8080"},
		"not an organization's name": {good, "--org", "../x"},
		"--teams needs --org":        {good, "--teams"},
		"is not the https URL":       {good, "--github-url", "http://github.example.com/api/v3"},
		"may hold another App's key": {good, "--dir", taken},
	} {
		folder := filepath.Join(t.TempDir(), "new")
		command := setup.NewCommand()
		command.SilenceUsage, command.SilenceErrors = true, true
		command.SetArgs(append([]string{"--no-browser", "--dir", folder}, args...))

		require.ErrorContains(t, command.Execute(), want)
		assert.NoDirExists(t, folder)
	}
}
