package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"planlane/catalog"
	"planlane/engine/ledger"
)

// Limits on a reply. Longer text is cut; more findings are refused, since a cut could drop a blocker.
const (
	maxReplyBytes = 1 << 20
	maxFindings   = 100
	maxTitle      = 200
	maxPath       = 500
	maxText       = 1500
)

var severities = []ledger.ReviewSeverity{ledger.Blocker, ledger.Major, ledger.Minor, ledger.Nit}

// parseReply reads a reviewer's final text. Its errors quote none of that text.
func parseReply(text, checkout string) (ledger.Answer, error) {
	reply, err := findObject(text, "findings")
	if err != nil {
		return ledger.Answer{}, err
	}
	return readAnswer(reply, checkout)
}

func readAnswer(reply gjson.Result, checkout string) (ledger.Answer, error) {
	findings := reply.Get("findings")
	answer := ledger.Answer{Summary: clip(reply.Get("summary").Str, maxText)}
	switch {
	case !findings.IsArray():
		return ledger.Answer{}, errors.New("findings is not a list")
	case len(findings.Array()) > maxFindings:
		return ledger.Answer{}, fmt.Errorf("it has more than %d findings", maxFindings)
	case answer.Summary == "":
		return ledger.Answer{}, errors.New("it has no summary")
	}
	for i, item := range findings.Array() {
		finding := ledger.ReviewFinding{
			Severity: ledger.ReviewSeverity(strings.ToLower(strings.TrimSpace(item.Get("severity").Str))),
			Title:    oneLine(item.Get("title").Str, maxTitle),
			Evidence: clip(item.Get("evidence").Str, maxText),
		}
		if !slices.Contains(severities, finding.Severity) {
			return ledger.Answer{}, fmt.Errorf("the severity of finding %d is not blocker, major, minor or nit", i+1)
		}
		if finding.Title == "" || finding.Evidence == "" {
			return ledger.Answer{}, fmt.Errorf("finding %d lacks a title or evidence", i+1)
		}
		// A finding in no real place still stands.
		if finding.Path = repositoryPath(item.Get("path").Str, checkout); finding.Path != "" {
			line, _ := strconv.ParseInt(item.Get("line").String(), 10, 32)
			finding.Line = max(int(line), 0)
		}
		answer.Findings = append(answer.Findings, finding)
	}
	return answer, nil
}

var objectStart = regexp.MustCompile(`\{\s*"`)

// maxObjectStarts keeps the search linear in the reply's length.
const maxObjectStarts = 100

// findObject returns the JSON object that ends the reply, after any prose and
// within any fence. A clean verdict that is merely quoted from the material, in
// passing or beside the real one, must not be taken for the reviewer's own:
// the key of the list that carries the verdict may come only once.
func findObject(text, list string) (gjson.Result, error) {
	text = strings.TrimRight(text, "` \t\r\n")
	switch {
	case text == "":
		return gjson.Result{}, errors.New("it is empty")
	case len(text) > maxReplyBytes:
		return gjson.Result{}, fmt.Errorf("it is longer than %d MiB", maxReplyBytes>>20)
	case strings.Count(text, `"`+list+`"`)-strings.Count(text, `\"`+list+`"`) > 1:
		return gjson.Result{}, errors.New("it holds more than one list of " + list)
	}
	reply := []byte(text)
	for _, start := range objectStart.FindAllIndex(reply, maxObjectStarts) {
		if object := reply[start[0]:]; json.Valid(object) {
			return gjson.ParseBytes(object), nil
		}
	}
	return gjson.Result{}, errors.New("it does not end with a JSON object")
}

// repositoryPath returns a clean path from the root, or "" if there is none.
func repositoryPath(given, checkout string) string {
	root, _ := filepath.Abs(checkout)
	clean := path.Clean(strings.TrimPrefix(strings.TrimSpace(given), filepath.ToSlash(root)+"/"))
	if clean == "." || !fs.ValidPath(clean) || len(clean) > maxPath {
		return ""
	}
	return catalog.Redact(clean)
}

func oneLine(text string, runes int) string {
	return clip(strings.Join(strings.Fields(text), " "), runes)
}

func clip(text string, runes int) string {
	text = catalog.Redact(strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD"))
	if cut := fmt.Sprintf("%.*s", runes, text); len(cut) < len(text) {
		return cut + "…"
	}
	return text
}
