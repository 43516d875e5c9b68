package catalog

import (
	"regexp"
	"slices"
	"strings"
)

// families maps the first word of a model's name to its maker.
var families = map[string]string{
	"claude": "anthropic",
	"gpt":    "openai", "chatgpt": "openai", "codex": "openai", "o": "openai",
	"gemini": "google", "gemma": "google",
	"llama": "meta", "meta": "meta",
	"mistral": "mistral", "mixtral": "mistral", "codestral": "mistral", "devstral": "mistral", "magistral": "mistral", "ministral": "mistral",
	"qwen": "alibaba", "qwq": "alibaba",
	"deepseek": "deepseek",
	"grok":     "xai",
	"kimi":     "moonshot",
	"glm":      "zhipu",
	"minimax":  "minimax",
	"nova":     "amazon",
	"command":  "cohere",
	"phi":      "microsoft",
}

var (
	// Routers write "vendor/name", and Bedrock writes "region.vendor.name".
	vendorPrefix = regexp.MustCompile(`^(.*/)?([a-z-]+\.)*`)
	// These choose a route or a context size, not a model.
	routeSuffix = regexp.MustCompile(`(-v1|-v\d+:\d+|-latest|:(free|nitro|floor|latest)|\[1m\])$`)
	dateSuffix  = regexp.MustCompile(`[-@](20\d\d-?\d\d-?\d\d|00\d)$`)
	firstWord   = regexp.MustCompile(`^[a-z]+`)
)

// Family returns the maker of the model with this id, or "" if it is unknown.
// Only the model's own name counts: a router's or cloud's prefix does not.
func Family(id string) string {
	name, _ := splitID(id)
	return families[firstWord.FindString(name)]
}

// Same reports whether two ids name one model. A dated id matches its alias,
// but not another date.
func Same(requested, observed string) bool {
	wantName, wantDate := splitID(requested)
	gotName, gotDate := splitID(observed)
	datesAgree := wantDate == gotDate || wantDate == "" || gotDate == ""
	return wantName != "" && wantName == gotName && datesAgree
}

// splitID reduces the spellings of a model id to one name and its snapshot date.
func splitID(id string) (name, date string) {
	// On Bedrock, DeepSeek's name is only in the vendor's place.
	name = strings.Replace(strings.ToLower(id), "deepseek.", "deepseek-", 1)
	name = vendorPrefix.ReplaceAllString(name, "")
	name = routeSuffix.ReplaceAllString(name, "")
	if match := dateSuffix.FindStringSubmatch(name); match != nil {
		name = strings.TrimSuffix(name, match[0])
		date = strings.ReplaceAll(match[1], "-", "")
	}
	name = strings.ReplaceAll(name, ".", "-")
	// Both claude-4-5-sonnet and claude-sonnet-4-5 are in use.
	if tier := tierOf(name); tier != "" {
		name = strings.Replace(name, "-"+tier, "", 1) + "-" + tier
	}
	return name, date
}

func tierOf(id string) string {
	for word := range strings.SplitSeq(strings.ToLower(id), "-") {
		if slices.Contains(Tiers, word) {
			return word
		}
	}
	return ""
}
