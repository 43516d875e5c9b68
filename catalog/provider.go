package catalog

// API is the wire format of a provider.
type API string

// The formats that the gateway reads.
const (
	Messages        API = "messages"
	Responses       API = "responses"
	Chat            API = "chat"
	GenerateContent API = "gemini"
	Bedrock         API = "bedrock"
)

// APIs lists every API.
var APIs = []API{Messages, Responses, Chat, GenerateContent, Bedrock}

// Provider is a service that serves models.
type Provider struct {
	API     API
	BaseURL string
	// BaseURLEnv is the variable with which the provider's own tools change BaseURL.
	BaseURLEnv string
	KeyEnv     string
}

// Providers holds the providers by name. An openai-compatible model brings its own URL and key.
var Providers = map[string]Provider{
	"anthropic":         {Messages, "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"},
	"openai":            {Responses, "https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"},
	"google":            {GenerateContent, "https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"},
	"bedrock":           {Bedrock, "https://bedrock-runtime.us-east-1.amazonaws.com", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_BEARER_TOKEN_BEDROCK"},
	"openrouter":        {Chat, "https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL", "OPENROUTER_API_KEY"},
	"openai-compatible": {API: Chat},
}
