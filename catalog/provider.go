package catalog

import "strings"

// API is the wire format of a provider.
type API string

// The formats that the gateway reads.
const (
	Messages        API = "messages"
	Responses       API = "responses"
	Chat            API = "chat"
	GenerateContent API = "gemini"
	Bedrock         API = "bedrock"
	// CopilotAPI is GitHub's list of models, and whichever of the first three Copilot CLI picks from it.
	// GitHub opens it to that CLI only, so no config can choose it.
	CopilotAPI API = "copilot"
)

// APIs lists the APIs that a config may choose.
var APIs = []API{Messages, Responses, Chat, GenerateContent, Bedrock}

// Provider is a service that serves models.
type Provider struct {
	API API
	// ClaudeAPI is the API of its Claude models, if that is another.
	ClaudeAPI API

	// BaseURL is empty if each customer has their own, which then looks like ExampleURL.
	BaseURL    string
	ExampleURL string
	// BaseURLEnv is the variable with which the provider's own tools change BaseURL.
	BaseURLEnv string

	KeyEnv string
	// TokenEnv holds the short-lived token that a workflow gets with no secret, through what SignIn names.
	TokenEnv string
	SignIn   string
	// Variables are the repository variables that tell a generated workflow whom to sign in as.
	Variables []string
}

// BedrockRegion is where Bedrock is called by default.
const BedrockRegion = "us-east-1"

// With its token, these make a session with AWS.
const (
	AWSKeyIDEnv  = "AWS_ACCESS_KEY_ID"
	AWSSecretEnv = "AWS_SECRET_ACCESS_KEY"
)

// Providers holds the providers by name. An openai-compatible model brings its own URL and key.
var Providers = map[string]Provider{
	"anthropic":  {API: Messages, BaseURL: "https://api.anthropic.com", BaseURLEnv: "ANTHROPIC_BASE_URL", KeyEnv: "ANTHROPIC_API_KEY"},
	"openai":     {API: Responses, BaseURL: "https://api.openai.com/v1", BaseURLEnv: "OPENAI_BASE_URL", KeyEnv: "OPENAI_API_KEY"},
	"google":     {API: GenerateContent, BaseURL: "https://generativelanguage.googleapis.com", BaseURLEnv: "GOOGLE_GEMINI_BASE_URL", KeyEnv: "GEMINI_API_KEY"},
	"openrouter": {API: Chat, BaseURL: "https://openrouter.ai/api/v1", BaseURLEnv: "OPENROUTER_BASE_URL", KeyEnv: "OPENROUTER_API_KEY"},
	"copilot": {
		API: CopilotAPI, BaseURL: "https://api.githubcopilot.com", BaseURLEnv: "COPILOT_API_URL",
		KeyEnv: "COPILOT_GITHUB_TOKEN", TokenEnv: "COPILOT_GITHUB_TOKEN", SignIn: "the permission `copilot-requests: write` and the job's token",
	},
	"bedrock": {
		API: Bedrock, BaseURL: "https://bedrock-runtime." + BedrockRegion + ".amazonaws.com", BaseURLEnv: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
		KeyEnv: "AWS_BEARER_TOKEN_BEDROCK", TokenEnv: "AWS_SESSION_TOKEN", SignIn: "a step that uses aws-actions/configure-aws-credentials",
		Variables: []string{"AWS_ROLE_ARN", "AWS_REGION"},
	},
	"vertex": {
		API: GenerateContent, ClaudeAPI: Messages, ExampleURL: "https://aiplatform.googleapis.com/v1/projects/PROJECT/locations/global",
		KeyEnv: "CLOUDSDK_AUTH_ACCESS_TOKEN", TokenEnv: "CLOUDSDK_AUTH_ACCESS_TOKEN", SignIn: "a step that uses google-github-actions/auth",
		Variables: []string{"GCP_WORKLOAD_IDENTITY_PROVIDER", "GCP_SERVICE_ACCOUNT"},
	},
	"azure": {
		API: Responses, ClaudeAPI: Messages, ExampleURL: "https://RESOURCE.openai.azure.com/openai/v1, or for Claude https://RESOURCE.services.ai.azure.com/anthropic",
		KeyEnv: "AZURE_API_KEY", TokenEnv: "AZURE_ACCESS_TOKEN", SignIn: "a step that uses azure/login",
		Variables: []string{"AZURE_CLIENT_ID", "AZURE_TENANT_ID"},
	},
	"openai-compatible": {API: Chat, ExampleURL: "https://llm.example.com/v1"},
}

// SignsIn reports whether the model is called with a job's short-lived token, and so needs no secret.
func (m Model) SignsIn() bool { return m.KeyEnv != "" && m.KeyEnv == Providers[m.Provider].TokenEnv }

// SignsForAWS reports whether the model's requests are signed with a session's keys.
func (m Model) SignsForAWS() bool { return m.Provider == "bedrock" && m.SignsIn() }

// CredentialEnvs returns the variables that hold the model's credential, if it needs one.
func (m Model) CredentialEnvs() []string {
	switch {
	case m.KeyEnv == "":
		return nil
	case m.SignsForAWS():
		return []string{m.KeyEnv, AWSKeyIDEnv, AWSSecretEnv}
	}
	return []string{m.KeyEnv}
}

// UnsetVariable returns the first of CredentialEnvs that is blank, or "".
func (m Model) UnsetVariable(getenv func(string) string) string {
	for _, name := range m.CredentialEnvs() {
		if strings.TrimSpace(getenv(name)) == "" {
			return name
		}
	}
	return ""
}

// HasKey reports whether the model's credential is set, or it needs none.
func (m Model) HasKey(getenv func(string) string) bool { return m.UnsetVariable(getenv) == "" }
