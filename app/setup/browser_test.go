package setup_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"planlane/testkit/fakegithub"
)

// chromium drives a real browser by WebDriver.
type chromium struct {
	*testing.T
	session string
}

func startChromium(t *testing.T) *chromium {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	program, err := exec.LookPath("chromedriver")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("needs Chromium and chromedriver: apt-get install chromium chromium-driver")
	}
	require.NoError(t, err)
	profile := t.TempDir()
	driver := exec.Command(program, "--port=0")
	output, err := driver.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, driver.Start())
	t.Cleanup(func() { _ = driver.Process.Kill(); _ = driver.Wait() })
	c := &chromium{T: t}
	started := regexp.MustCompile(`started successfully on port (\d+)`)
	for lines := bufio.NewScanner(output); c.session == ""; {
		require.True(t, lines.Scan(), "chromedriver ended")
		if port := started.FindStringSubmatch(lines.Text()); port != nil {
			c.session = "http://127.0.0.1:" + port[1] + "/session"
		}
	}

	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=" + profile,
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	encoded, err := json.Marshal(flags)
	require.NoError(t, err)
	const capabilities = `{"capabilities": {"alwaysMatch": {"timeouts": {"implicit": 60000}, "goog:chromeOptions": {"args": %s}}}}`
	c.session += "/" + c.send(http.MethodPost, "", fmt.Sprintf(capabilities, encoded)).Get("sessionId").String()
	t.Cleanup(func() { c.send(http.MethodDelete, "", "") })
	return c
}

func (c *chromium) send(method, path, body string) gjson.Result {
	c.Helper()
	request, err := http.NewRequest(method, c.session+path, strings.NewReader(body))
	require.NoError(c, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(c, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(c, err)
	require.Equal(c, http.StatusOK, response.StatusCode, "%.500s", reply)
	return gjson.GetBytes(reply, "value")
}

// element waits for the element, and returns its path.
func (c *chromium) element(selector string) string {
	c.Helper()
	return "/element/" + c.send(http.MethodPost, "/element", fmt.Sprintf(`{"using": "css selector", "value": %q}`, selector)).Get("element-*").String()
}

func (c *chromium) click(selector string) {
	c.send(http.MethodPost, c.element(selector)+"/click", "{}")
}

func (c *chromium) text(selector string) string {
	return c.send(http.MethodGet, c.element(selector)+"/text", "").String()
}

func TestAnOwnerCreatesTheAppInChromium(t *testing.T) {
	browser := startChromium(t)
	const name = `Lanes & "<plans>"`
	s := start(t, "--org", fakegithub.Owner, "--teams", "--name", name)

	browser.send(http.MethodPost, "/url", fmt.Sprintf(`{"url": %q}`, s.page))
	assert.Contains(t, browser.text("table"), "pull_requests write")
	browser.click("#continue")
	browser.click("#create")
	serve := browser.text("#serve")
	output, err := s.wait()
	browser.click("#install")

	require.NoError(t, err)
	assert.Contains(t, output, serve)
	assert.Equal(t, "Install "+name, browser.text("h1"))
	assert.Equal(t, fakegithub.Registration{
		Name: name, Owner: fakegithub.Owner, WebhookURL: "https://planlane.example.com/webhook", WebhookSecret: s.file("webhook-secret"),
		Permissions: fakegithub.Permissions{
			"actions": "write", "checks": "write", "contents": "write", "issues": "write", "members": "read",
			"merge_queues": "read", "metadata": "read", "pull_requests": "write", "statuses": "write",
		},
		Events: []string{"check_run", "check_suite", "issue_comment", "merge_group", "pull_request", "pull_request_review", "push", "workflow_run"},
	}, s.github.Registration())
}
