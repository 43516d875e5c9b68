package harness

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/internal/agent/gateway"
)

func modelWith(t *testing.T, settings string) catalog.Model {
	cfg, err := config.Load([]byte("models: {m: {id: claude-opus-5-5, "+settings+"}}"), nil)
	require.NoError(t, err)
	return cfg.Models["m"]
}

func TestAMissingCredentialNamesWhatToAdd(t *testing.T) {
	halfASession := map[string]string{"AWS_SESSION_TOKEN": "token", "AWS_ACCESS_KEY_ID": "id"}
	for settings, want := range map[string]string{
		"provider: anthropic":                              "add `ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}`",
		"provider: bedrock":                                "add `auth: oidc` under models.m in .github/planlane.yml",
		"provider: bedrock, auth: oidc":                    "AWS_SECRET_ACCESS_KEY is not set",
		"provider: copilot":                                "`copilot-requests: write`",
		"provider: vertex, base_url: https://v":            "google-github-actions/auth",
		"provider: azure, auth: oidc, base_url: https://a": "azure/login",
	} {
		assert.ErrorContains(t, CheckCredential(modelWith(t, settings), func(name string) string { return halfASession[name] }), want, settings)
	}
}

func TestBedrockIsSignedForTheRegionThatIsCalled(t *testing.T) {
	const private = "https://vpce-1.bedrock-runtime.us-west-2.vpce.amazonaws.com"
	for _, c := range []struct{ settings, jobRegion, wantURL, wantRegion string }{
		{"", "", "https://bedrock-runtime.us-east-1.amazonaws.com", "us-east-1"},
		{"", "eu-west-1", "https://bedrock-runtime.eu-west-1.amazonaws.com", "eu-west-1"},
		{"base_url: " + private, "eu-west-1", private, "us-west-2"},
	} {
		variables := map[string]string{"AWS_REGION": c.jobRegion, "AWS_SESSION_TOKEN": "token", "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret"}
		opts := connect(gateway.Options{Model: modelWith(t, "provider: bedrock, auth: oidc, "+c.settings)}, func(name string) string { return variables[name] })
		assert.Equal(t, c.wantURL, opts.BaseURL)
		assert.Equal(t, gateway.AWS{AccessKeyID: "id", SecretAccessKey: "secret", Region: c.wantRegion}, opts.AWS)
		assert.Equal(t, "token", opts.Key)
	}
}
