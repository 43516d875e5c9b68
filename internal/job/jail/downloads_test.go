//go:build linux

package jail_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/internal/job/jail"
)

// registry is a server that the runner trusts. It notes each request.
type registry struct {
	*httptest.Server
	mu   sync.Mutex
	seen []string
	// page is served at /team/page.
	page string
}

func (r *runner) serveRegistry() *registry {
	g := &registry{}
	g.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Link", "</next?auth="+url.QueryEscape(request.Header.Get("Authorization"))+">")
		g.mu.Lock()
		defer g.mu.Unlock()
		authorization := request.Header.Get("Authorization")
		assert.Equal(r, g.address(), request.Host)
		assert.Empty(r, request.Header.Get("X-HTTP-Method-Override")+request.Header.Get("Upgrade"))
		g.seen = append(g.seen, request.Method+" "+request.RequestURI+" "+authorization)
		w.Header().Set("Set-Cookie", "session="+authorization)
		if request.URL.Path == "/team/closed" {
			w.Header().Set("WWW-Authenticate", authorization)
			http.Error(w, "bad credentials: "+authorization, http.StatusUnauthorized)
		}
		if request.URL.Path == "/team/page" {
			http.ServeContent(w, request, "page", time.Time{}, strings.NewReader(g.page))
		}
	}))
	r.Cleanup(g.Close)
	r.env["SSL_CERT_FILE"] = r.write("runner.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: g.Certificate().Raw})))
	return g
}

func (g *registry) address() string { return g.Listener.Addr().String() }

// curl makes one request through the proxy for each of these arguments, and returns the statuses.
func (r *runner) curl(g *registry, requests ...string) string {
	text := "U=" + g.URL
	for _, arguments := range requests {
		text += fmt.Sprintf("\ncurl --silent --noproxy '' --path-as-is --include --write-out '%%{stderr}%%{http_code} ' %s >> replies || true", arguments)
	}
	return r.output(script(text))
}

func TestAHostForDownloadsTakesNoUpload(t *testing.T) {
	r := newRunner(t)
	g := r.serveRegistry()
	r.options.Network.Downloads = jail.Allowlist{g.address()}

	assert.Equal(t, "403 403 403 403 403 403 403 403 ", r.curl(g,
		"-X PUT -d source $U/pkg", "-d source $U/pkg", "-X DELETE $U/pkg", "-X GET -d source $U/pkg",
		"-X GET -H 'Transfer-Encoding: chunked' -d source $U/pkg", "-d source $U/bucket/git-upload-pack",
		"-d source $U/-/npm/v1/security/../../../../pkg", "-X PUT -d source http://"+g.address()+"/pkg"))
	assert.Empty(t, g.seen)
	assert.Equal(t, jail.Refusal{Reason: jail.Upload, Address: g.address()}, <-r.refused)

	assert.Equal(t, "200 200 200 200 ", r.curl(g,
		"\"$U/@scope%2fpkg?a=1;b\"", "--head $U/pkg", "-d {} $U/-/npm/v1/security/advisories/bulk",
		"-H 'Host: other.test' -H 'X-HTTP-Method-Override: PUT' -H 'Connection: upgrade' -H 'Upgrade: websocket' $U/pkg"))
	assert.Equal(t, []string{"GET /@scope%2fpkg?a=1;b ", "HEAD /pkg ", "POST /-/npm/v1/security/advisories/bulk ", "GET /pkg "}, g.seen)

	r.options.Network.Open = r.options.Network.Downloads
	assert.Equal(t, "200 ", r.curl(g, "-X PUT -d source $U/pkg"), "a host that is named itself takes uploads")
}

func TestTheProxyChecksTheRealHostsCertificate(t *testing.T) {
	r := newRunner(t)
	g := r.serveRegistry()
	r.options.Network.Downloads = jail.Allowlist{g.address()}
	r.env["SSL_CERT_FILE"] = ""

	assert.Equal(t, "502 ", r.curl(g, "$U/pkg"))
	assert.Empty(t, g.seen)
}

func TestATokenGoesOnlyBelowItsURLAndNeverComesBack(t *testing.T) {
	r := newRunner(t)
	g := r.serveRegistry()
	team, err := url.Parse(g.URL + "/team")
	require.NoError(t, err)
	r.options.Network.Open = jail.Allowlist{g.address()}
	r.options.Network.Registries = []jail.Registry{{URL: team, Token: "the-token", Variable: "TEAM_TOKEN"}}

	statuses := r.curl(g, "-H 'Authorization: Bearer stand-in' $U/team/pkg", "$U/team/closed", "-d want $U/team/a.git/git-upload-pack",
		"$U/teams", "$U/team/../admin", "$U/team/%2e%2e/admin", "-X TRACE $U/team/pkg", "-X PUT -d source $U/team/pkg")

	assert.Equal(t, "200 401 200 200 200 200 403 403 ", statuses)
	assert.Equal(t, []string{
		"GET /team/pkg Bearer the-token", "GET /team/closed Bearer the-token", "POST /team/a.git/git-upload-pack Bearer the-token",
		"GET /teams ", "GET /team/../admin ", "GET /team/%2e%2e/admin ",
	}, g.seen)
	assert.Equal(t, jail.Refusal{Reason: jail.Unauthorized, Address: g.address(), Variable: "TEAM_TOKEN"}, <-r.refused)
	replies := r.output(script("cat replies"))
	assert.Contains(t, replies, "401 Unauthorized")
	assert.NotContains(t, replies, "the-token")
}

func TestAPageThatPrintsTheTokenIsCutOffBeforeIt(t *testing.T) {
	const token = "Zq7-reference-token-4711"
	r := newRunner(t)
	g := r.serveRegistry()
	team, err := url.Parse(g.URL + "/team")
	require.NoError(t, err)
	r.options.Network.Registries = []jail.Registry{{URL: team, Token: token, Username: "ci"}}
	download := func(page, flags string) string {
		g.mu.Lock()
		g.page = page
		g.mu.Unlock()
		return r.output(script("curl --silent --noproxy '' " + flags + " " + g.URL + "/team/page || true"))
	}
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	// What follows it lies across two reads.
	filler := strings.Repeat(".", 2*32<<10-5)

	assert.Equal(t, filler+"a package", download(filler+"a package", ""))
	assert.Equal(t, []string{"GET /team/page Basic " + encoded("ci:"+token)}, g.seen)
	for _, secret := range []string{token, encoded(token), encoded("a:" + token), encoded("bot:" + token)} {
		assert.Empty(t, strings.Trim(download(filler+secret, ""), "."), secret)
	}
	assert.Empty(t, download(token, "--range 0-11"))
}
