package gateway

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"planlane/catalog"
)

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
	stated    catalog.Tokens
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
		if t.Prompt() > 0 {
			r.stated.Input = t.Input
			r.stated.CacheRead = max(t.CacheRead, r.stated.CacheRead)
			r.stated.CacheWrite = max(t.CacheWrite, r.stated.CacheWrite)
		}
		r.stated.Output = max(t.Output, r.stated.Output)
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

func readUsage(api catalog.API, usage gjson.Result) catalog.Tokens {
	sum := func(paths ...string) (total int64) {
		for _, path := range paths {
			total += int64(min(max(usage.Get(path).Num, 0), 1e12))
		}
		return total
	}
	// OpenAI and Google count cached tokens within the input; Anthropic and Bedrock beside it.
	within := func(input, read, written, output int64) catalog.Tokens {
		return catalog.Tokens{Input: max(input-read-written, 0), CacheRead: read, CacheWrite: written, Output: output}
	}
	switch api {
	case catalog.Responses:
		return within(sum("input_tokens"), sum("input_tokens_details.cached_tokens"), sum("input_tokens_details.cache_write_tokens"), sum("output_tokens"))
	case catalog.Chat:
		return within(sum("prompt_tokens"), sum("prompt_tokens_details.cached_tokens"), sum("prompt_tokens_details.cache_write_tokens"), sum("completion_tokens"))
	case catalog.GenerateContent:
		return within(sum("promptTokenCount"), sum("cachedContentTokenCount"), 0, sum("candidatesTokenCount", "thoughtsTokenCount"))
	default:
		return catalog.Tokens{
			Input:      sum("input_tokens", "inputTokens"),
			CacheRead:  sum("cache_read_input_tokens", "cacheReadInputTokens"),
			CacheWrite: sum("cache_creation_input_tokens", "cacheWriteInputTokens"),
			Output:     sum("output_tokens", "outputTokens"),
		}
	}
}

// tokens returns the stated counts, or an estimate, so that a silent provider still meets the caps.
func (r *reading) tokens() catalog.Tokens {
	if r.stated == (catalog.Tokens{}) && r.guessedOutput > 0 {
		return catalog.Tokens{Input: int64(r.requestBytes / bytesPerToken), Output: r.guessedOutput}
	}
	return r.stated
}

// errorMessage finds the sentence in a provider's error body.
func errorMessage(body string) string {
	message := cmp.Or(gjson.Get(body, "error.message").Str, gjson.Get(body, "message").Str, body)
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(catalog.Redact(message)), " "))
}
