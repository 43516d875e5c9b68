//go:build linux

package job_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/internal/job"
	"planlane/testkit/fakemodel"
)

func TestOneMissingCredentialKeepsEveryModelFromBeingPaid(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, oneLane("a", "test -f a"), "")
	p.env["AWS_BEARER_TOKEN_BEDROCK"] = ""
	p.configure(strings.ReplaceAll(p.scriptedModels(), "[scripted-claude", "[scripted-claude, opus5") + unconfined)

	require.ErrorContains(t, p.lane(0).err, "add `auth: oidc` under models.opus5")
	inspecting(p, "touch a")
	require.ErrorContains(t, p.review().err, "add `auth: oidc` under models.opus5")
	assert.Empty(t, p.provider.Requests())
}

func TestGooglesCredentialsFileInTheCheckoutStopsTheJob(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, oneLane("a", "test -f a"), "")
	spec := p.spec(job.Lane, 0)
	file := filepath.Join(spec.Dir, "gha-creds-1.json")
	require.NoError(t, os.WriteFile(file, []byte("{}"), 0o600))
	p.env["GOOGLE_APPLICATION_CREDENTIALS"] = file

	require.ErrorContains(t, p.run(spec).err, "create_credentials_file: false")
	assert.Empty(t, p.provider.Requests())
}

func TestACloudsSessionStaysOutOfTheJail(t *testing.T) {
	t.Parallel()
	p := newProject(t, jailed, oneLane("a", "test -f a"), "")
	const secret = "made-up-session-secret"
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"} {
		p.env[name] = secret + "-" + name
	}
	p.env["AZURE_ACCESS_TOKEN"] = fakemodel.Key
	onAzure := `provider: azure, auth: oidc, base_url: "` + p.url + `/azure/anthropic"`
	settings := strings.Replace(p.scriptedModels(), `provider: anthropic, base_url: "`+p.url+`", key_env: `+fakemodel.KeyEnv, onAzure, 1)
	require.Contains(t, settings, onAzure)
	p.configure(strings.Replace(settings, "models:\n", "models:\n  opus5: {auth: oidc}\n", 1) + jailed)
	p.modelRuns("env > a")

	lane := p.lane(0)

	require.NoError(t, lane.err, lane.log)
	require.Len(t, lane.Changes, 1)
	assert.Contains(t, string(lane.Changes[0].Content), "PATH=")
	assert.NotRegexp(t, secret+"|"+fakemodel.Key, string(lane.Changes[0].Content))

	p.env["PLANLANE_PASS_ENV"] = "AWS_SECRET_ACCESS_KEY"
	assert.ErrorContains(t, p.lane(0).err, "holds the value of AWS_SECRET_ACCESS_KEY")
}
