package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"planlane/catalog"
)

// Limits on a reply. Longer text is cut; more findings are refused, since a cut could drop a blocker.
const (
	maxReplyBytes = 1 << 20
	maxFindings   = 100
	maxTitle      = 200
	maxPath       = 500
	maxText       = 1500
)

// errSyntax is the one fault that a reformat can mend.
var errSyntax = errors.New("its JSON is not valid")

// parse reads a model's final text. Its errors quote none of that text.
func (r request[Reply]) parse(text string) (Reply, error) {
	var none Reply
	object, err := r.findObject(text)
	if err != nil {
		return none, err
	}
	if !object.Get(r.list).IsArray() {
		return none, errors.New(r.list + " is not a list")
	}
	return r.read(object)
}

var (
	objectStart = regexp.MustCompile(`\{\s*"`)
	// Models leave these raw inside strings. Outside a string, a space does as well.
	rawBreaks = strings.NewReplacer("\n", " ", "\r", " ", "\t", " ")
)

const (
	// maxObjectStarts keeps the search linear in the reply's length.
	maxObjectStarts = 100
	// maxClosingBytes is room for a closing remark. More text may hold findings of its own.
	maxClosingBytes = 400
)

// findObject returns the JSON object that holds the verdict, from among any prose and fences.
// A clean verdict that is merely quoted from the material, in passing or beside the real one,
// must not be taken for the model's own. So the list's key may come only once, and an object
// with text after it must bear the request's id, or else open the reply in words of its own.
func (r request[Reply]) findObject(text string) (gjson.Result, error) {
	text = strings.Trim(rawBreaks.Replace(text), "` ")
	// A fence may name its language.
	text = strings.TrimPrefix(text, "json ")
	text = strings.TrimSpace(text)
	lists := strings.Count(text, `"`+r.list+`"`) - strings.Count(text, `\"`+r.list+`"`)
	switch {
	case text == "":
		return gjson.Result{}, errors.New("it is empty")
	case len(text) > maxReplyBytes:
		return gjson.Result{}, fmt.Errorf("it is longer than %d MiB", maxReplyBytes>>20)
	case lists == 0:
		return gjson.Result{}, errors.New("it holds no JSON object with a list of " + r.list)
	case lists > 1:
		return gjson.Result{}, errors.New("it holds more than one list of " + r.list)
	}

	for _, start := range objectStart.FindAllStringIndex(text, maxObjectStarts) {
		var raw json.RawMessage
		err := json.NewDecoder(strings.NewReader(text[start[0]:])).Decode(&raw)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return gjson.Result{}, errors.New("it is cut off")
		}
		object := gjson.ParseBytes(raw)
		if !object.Get(r.list).Exists() {
			continue
		}
		closing := text[start[0]+len(raw):]
		own := object.Get("id").Str == r.id || start[0] == 0 && r.opensInOwnWords(text)
		if closing == "" || own && isRemark(closing) {
			return object, nil
		}
		return gjson.Result{}, errors.New("it does not end with its JSON object")
	}
	if strings.Contains(text, r.id) || r.opensInOwnWords(text) {
		return gjson.Result{}, errSyntax
	}
	return gjson.Result{}, errors.New("it does not end with a JSON object")
}

// opensInOwnWords reports whether the text starts with an object whose summary the prompt does not hold.
func (r request[Reply]) opensInOwnWords(text string) bool {
	return strings.HasPrefix(text, "{") && !strings.Contains(r.material, gjson.Get(text, "summary").Str)
}

// isRemark reports whether the text after an object is a short piece of prose, and not the rest of an object that closed too soon.
func isRemark(text string) bool {
	return len(text) <= maxClosingBytes && !strings.ContainsAny(text, "{}")
}

// oneForEach returns a list's entries in the order of their numbers, which must be those
// from 1 to count: a point that is left out must not pass for met.
func oneForEach(list gjson.Result, name string, count int) ([]gjson.Result, error) {
	if count == 0 {
		return nil, nil
	}
	wrong := fmt.Errorf("%s must hold each number from 1 to %d once", name, count)
	items := list.Array()
	if len(items) != count {
		return nil, wrong
	}
	ordered := make([]gjson.Result, count)
	for _, item := range items {
		index := int(item.Get("number").Int()) - 1
		if index < 0 || index >= count || ordered[index].Exists() {
			return nil, wrong
		}
		ordered[index] = item
	}
	return ordered, nil
}

// word reads a field that holds one of a few words, in any case.
func word(item gjson.Result, field string) string {
	return strings.ToLower(strings.TrimSpace(item.Get(field).Str))
}

// lineOf returns an entry's line, or 0.
func lineOf(item gjson.Result) int {
	line, _ := strconv.ParseInt(item.Get("line").String(), 10, 32)
	return max(int(line), 0)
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
