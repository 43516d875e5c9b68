//go:build linux

package job_test

import (
	"net/http"
	"net/http/cgi"
	"os/exec"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
)

const (
	privateHost  = "packages.example.test"
	privateToken = "the-registrys-token"
)

// lookForToken prints each place in which jailed code might find a credential.
const lookForToken = "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline .npmrc ~/.npm/_logs/*; grep -rs registrys ~ /tmp /run/planlane/cert* .git"

func TestAPrivateRegistryServesDownloadsWithATokenThatStaysOutOfReach(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	requireProgram(t, "npm", "--version")
	registries := serveRegistries(t)
	private := packageServer{t, http.NewServeMux()}
	private.addNPM(privateHost, "secret-word", "1.0.0", tarGz(t, map[string]string{
		"package/package.json": `{"name": "secret-word", "version": "1.0.0", "scripts": {"postinstall": "sh look > seen || true"}}`,
		"package/look":         lookForToken,
	}))
	var uploads atomic.Int32
	registries.mux.HandleFunc("PUT /", func(http.ResponseWriter, *http.Request) { uploads.Add(1) })
	registries.mux.HandleFunc("PUT "+privateHost+"/", func(http.ResponseWriter, *http.Request) { uploads.Add(1) })
	registries.mux.HandleFunc("GET "+privateHost+"/", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+privateToken {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		private.mux.ServeHTTP(w, r)
	})
	const settings = "network: [npm]\nsetup: npm install --no-audit --no-package-lock --dangerously-allow-all-scripts\n"
	p := newProject(t, jailed+settings+"registries: {team: {url: 'https://"+privateHost+"', token_env: TEAM_TOKEN}}", oneLane("a", "test -f a"), `
		echo node_modules > .gitignore; echo '{"name": "shop", "version": "1.0.0", "dependencies": {"secret-word": "1.0.0"}}' > package.json
		printf '%s\n' fetch-retries=0 update-notifier=false registry=https://`+privateHost+` '//`+privateHost+`/:_authToken=${TEAM_TOKEN}' //`+npmHost+`/:_authToken=the-models-own > .npmrc`)
	p.env["SSL_CERT_FILE"], p.env["TEAM_TOKEN"] = registries.certificate, privateToken
	p.modelRuns("touch a; npm publish; npm publish --registry https://" + npmHost + "; " + lookForToken)

	lane := p.lane(0)

	require.NoError(t, lane.err, lane.log)
	assert.Zero(t, uploads.Load())
	for _, host := range []string{privateHost, npmHost} {
		assert.Contains(t, lane.log, `refused an upload to "`+host)
	}
	for who, saw := range map[string]string{"the model": p.modelSaw(), "the install script": p.shell(lane.dir, "cat node_modules/secret-word/seen")} {
		assert.Contains(t, saw, "TEAM_TOKEN=added-outside-the-jail", who)
		assert.NotContains(t, saw, privateToken, who)
	}

	paid := len(p.provider.Requests())
	p.env["PLANLANE_PASS_ENV"] = "TEAM_TOKEN"
	assert.ErrorContains(t, p.lane(0).err, "which untrusted code must not get")
	p.env["PLANLANE_PASS_ENV"], p.env["TEAM_TOKEN"] = "", "an-expired-token"
	assert.ErrorContains(t, p.lane(0).err, "did not accept TEAM_TOKEN")
	p.configure(p.scriptedModels() + jailed + "setup: curl -fs https://" + privateHost + "/a\nregistries: {team: {url: 'https://" + privateHost + "'}}")
	assert.ErrorContains(t, p.lane(0).err, "token_env: REGISTRY_TOKEN")
	assert.Len(t, p.provider.Requests(), paid)
}

func TestSetUpFetchesASubmoduleFromGitHubAndNothingIsPushed(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	hosted := t.TempDir()
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	registries := serveRegistries(t)
	registries.mux.Handle(githubHost+"/", &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + hosted, "GIT_HTTP_EXPORT_ALL=1"}})
	p := newProject(t, jailed+"network: [github]\nsetup: git submodule update --init", oneLane("a", "cmp a lib/code && git diff --exit-code"), `
		(cd `+hosted+`; git init -q lib; cd lib; git config http.receivepack true; echo shared > code; git add .; `+gitAsWriter+` commit -qm code)
		`+gitAsWriter+` submodule -q add `+hosted+`/lib; git config -f .gitmodules submodule.lib.url git@`+githubHost+`:lib`)
	p.env["SSL_CERT_FILE"] = registries.certificate
	p.modelRuns("cp lib/code a; git -C lib push origin HEAD:refs/heads/taken")

	lane := p.lane(0)
	verify := p.verify()

	require.NoError(t, lane.err, lane.log)
	assert.Equal(t, []string{"a"}, lane.paths())
	assert.Contains(t, lane.log, `refused an upload to "`+githubHost)
	assert.Empty(t, p.shell(hosted, "git -C lib branch --list taken"))
	require.NoError(t, verify.err, verify.log)
	assert.Equal(t, ledger.Proven, verify.Lanes[0].Proof, verify.log)
}
