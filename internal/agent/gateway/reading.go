package gateway

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"planlane/catalog"
)

// tokens are one reply's counts. input leaves out those read from or written to a cache.
type tokens struct{ input, cacheRead, cacheWrite, output int64 }

// reading is what one reply has said about itself so far.
type reading struct {
	api          catalog.API
	requestBytes int

	named bool
	// finished is set by the event that ends an answer.
	finished bool
	failure  string
	// transient is set when the failure is of a kind that waiting cures.
	transient bool
	stated    tokens
	// guessedOutput stands in when the reply states no usage.
	guessedOutput int64
}

// bytesPerToken is the usual size of a token, for replies that state no usage.
const bytesPerToken = 4

// read takes in one piece of a reply and returns the models that it names.
func (r *reading) read(payload []byte, streamed bool) (models []string) {
	// Gemini streams a JSON array unless it is asked for events.
	for _, event := range gjson.ParseBytes(payload).Array() {
		if !event.IsObject() {
			continue
		}
		if streamed {
			r.guessedOutput++
		} else {
			r.guessedOutput += int64(len(event.Raw) / bytesPerToken)
		}
		if model := r.readEvent(event); model != "" {
			r.named = true
			models = append(models, model)
		}
	}
	return models
}

func (r *reading) readEvent(event gjson.Result) (model string) {
	r.finished = r.finished || endsAnswer(event)
	// A stream's first and last events wrap what a plain reply has at its top.
	for _, wrapper := range []string{"message", "response"} {
		if inner := event.Get(wrapper); inner.IsObject() {
			event = inner
		}
	}
	failure := event.Get("error")
	if !failure.Exists() && event.Get("type").Str == "error" {
		failure = event
	}
	if failure.IsObject() {
		r.failure = errorMessage(event.Raw)
		r.transient = isTransientError(failure)
	}
	usage := event.Get("usage")
	model = event.Get("model").Str
	if r.api == catalog.GenerateContent {
		usage = event.Get("usageMetadata")
		model = event.Get("modelVersion").Str
	}
	if usage.IsObject() {
		// Streams repeat running totals, and leave out the counts that did not change.
		t := readUsage(r.api, usage)
		if t.input+t.cacheRead+t.cacheWrite > 0 {
			r.stated.input = t.input
			r.stated.cacheRead = max(t.cacheRead, r.stated.cacheRead)
			r.stated.cacheWrite = max(t.cacheWrite, r.stated.cacheWrite)
		}
		r.stated.output = max(t.output, r.stated.output)
	}
	return model
}

func endsAnswer(event gjson.Result) bool {
	switch event.Get("type").Str {
	case "message_stop", "response.completed", "response.incomplete":
		return true
	}
	// These are Chat's, Gemini's and Converse's.
	return cmp.Or(event.Get("choices.0.finish_reason").Str, event.Get("candidates.0.finishReason").Str, event.Get("stopReason").Str) != ""
}

// saysNothing reports whether a piece holds no part of an answer: it is empty, opens a stream or keeps one alive.
func saysNothing(payload []byte) bool {
	switch string(bytes.TrimSpace(payload)) {
	case "", "{}", "[]", "[DONE]":
		return true
	}
	switch gjson.GetBytes(payload, "type").Str {
	case "message_start", "ping", "response.created", "response.queued", "response.in_progress", "keepalive":
		return true
	}
	return false
}

func readUsage(api catalog.API, usage gjson.Result) tokens {
	sum := func(paths ...string) (total int64) {
		for _, path := range paths {
			total += int64(min(max(usage.Get(path).Num, 0), 1e12))
		}
		return total
	}
	// OpenAI and Google count cached tokens within the input; Anthropic and Bedrock beside it.
	within := func(input, cached, output int64) tokens {
		return tokens{input: max(input-cached, 0), cacheRead: cached, output: output}
	}
	switch api {
	case catalog.Responses:
		return within(sum("input_tokens"), sum("input_tokens_details.cached_tokens"), sum("output_tokens"))
	case catalog.Chat:
		return within(sum("prompt_tokens"), sum("prompt_tokens_details.cached_tokens"), sum("completion_tokens"))
	case catalog.GenerateContent:
		return within(sum("promptTokenCount"), sum("cachedContentTokenCount"), sum("candidatesTokenCount", "thoughtsTokenCount"))
	default:
		return tokens{
			input:      sum("input_tokens", "inputTokens"),
			cacheRead:  sum("cache_read_input_tokens", "cacheReadInputTokens"),
			cacheWrite: sum("cache_creation_input_tokens", "cacheWriteInputTokens"),
			output:     sum("output_tokens", "outputTokens"),
		}
	}
}

// tokens returns the stated counts, or an estimate, so that a silent provider still meets the caps.
func (r *reading) tokens() tokens {
	if r.stated == (tokens{}) && r.guessedOutput > 0 {
		return tokens{input: int64(r.requestBytes / bytesPerToken), output: r.guessedOutput}
	}
	return r.stated
}

// errorMessage finds the sentence in a provider's error body.
func errorMessage(body string) string {
	message := cmp.Or(gjson.Get(body, "error.message").Str, gjson.Get(body, "message").Str, body)
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(catalog.Redact(message)), " "))
}
