package job

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"planlane/engine/ledger"
)

// account is what a model says of its work.
type account struct {
	summary                 string
	deviations, discoveries []string
	corrections             []ledger.Correction
	// notNeeded is why a lane changed nothing or left a file out, and rebuttal why a fix holds a finding to be false.
	notNeeded, rebuttal string
	// replies are for review threads, by number.
	replies map[int]string
	// Any of these means that it stopped short.
	question, blocker string
	needsFiles        []string
}

// These keep the search for the object linear, and a result small.
const (
	maxAccountBytes  = 64 << 10
	maxAccountStarts = 50
	maxNotes         = 20
)

var accountStart = regexp.MustCompile(`\{\s*"(summary|deviations|discoveries|corrections|not_needed|rebuttal|replies|question|blocker|needs_files)"\s*:`)

// readAccount takes the last JSON object of the asked form. A reply without one is all summary.
func readAccount(reply string) account {
	end := reply[max(len(reply)-maxAccountBytes, 0):]
	var object gjson.Result
	var before string
	starts := accountStart.FindAllStringIndex(end, -1)
	taken := 0
	for _, start := range starts[max(len(starts)-maxAccountStarts, 0):] {
		var raw json.RawMessage
		if start[0] >= taken && json.NewDecoder(strings.NewReader(end[start[0]:])).Decode(&raw) == nil {
			object = gjson.ParseBytes(raw)
			before = end[:start[0]]
			taken = start[0] + len(raw)
		}
	}
	if !object.Exists() {
		return account{summary: strings.TrimSpace(reply)}
	}
	text := func(key string) string { return strings.Join(textsOf(object.Get(key)), " ") }
	notes := func(key string) []string {
		all := textsOf(object.Get(key))
		return all[:min(len(all), maxNotes)]
	}
	a := account{
		summary: text("summary"), deviations: notes("deviations"), discoveries: notes("discoveries"),
		question: text("question"), blocker: text("blocker"), needsFiles: textsOf(object.Get("needs_files")),
		notNeeded: text("not_needed"), rebuttal: text("rebuttal"), corrections: readCorrections(object.Get("corrections")),
		replies: readReplies(object.Get("replies")),
	}
	if a.summary == "" {
		a.summary = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(before), "```json"))
	}
	return a
}

func readCorrections(list gjson.Result) (corrections []ledger.Correction) {
	for _, item := range list.Array() {
		correction := ledger.Correction{
			Was: strings.TrimSpace(item.Get("command").String()),
			Now: strings.TrimSpace(item.Get("corrected").String()),
			Why: strings.TrimSpace(item.Get("reason").String()),
		}
		if correction.Was+correction.Now != "" && len(corrections) < maxNotes {
			corrections = append(corrections, correction)
		}
	}
	return corrections
}

func readReplies(list gjson.Result) (replies map[int]string) {
	for _, item := range list.Array() {
		reply := strings.TrimSpace(item.Get("reply").String())
		if reply == "" || len(replies) == ledger.MaxFixThreads {
			continue
		}
		if replies == nil {
			replies = map[int]string{}
		}
		replies[int(item.Get("thread").Int())] = reply
	}
	return replies
}

// placeholders are how models fill in a key that they have no use for.
var placeholders = []string{"", "none", "n/a", "no", "null", "false", "-", "{}", "[]"}

// textsOf returns the texts of a list, or the one text given in its place.
func textsOf(value gjson.Result) (texts []string) {
	for _, item := range value.Array() {
		if text := strings.TrimSpace(item.String()); !slices.Contains(placeholders, strings.ToLower(strings.TrimSuffix(text, "."))) {
			texts = append(texts, text)
		}
	}
	return texts
}
