package dialect

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"planlane/engine/dialect/internal/markdown"
)

// frontMatter holds the values of a gsd file's keys.
type frontMatter map[string]*setting

// keys returns them in the file's order.
func (f frontMatter) keys() []string {
	return slices.SortedFunc(maps.Keys(f), func(a, b string) int { return cmp.Compare(f[a].line, f[b].line) })
}

// setting is a scalar or a list of them. Its methods treat nil as absent.
type setting struct {
	line  int
	items []scalar
}

type scalar struct {
	text string
	line int
}

func (s *setting) texts() []string {
	if s == nil {
		return nil
	}
	texts := make([]string, len(s.items))
	for i, item := range s.items {
		texts[i] = item.text
	}
	return texts
}

func (s *setting) text() string { return strings.Join(s.texts(), " ") }

// The keys that decide what runs when, and what it may write.
var decisiveKeys = []string{"wave", "depends_on", "files_modified", "autonomous"}

// windowsSeparator matches the backslashes in a path, which YAML takes for escapes between double quotes.
var windowsSeparator = regexp.MustCompile(`\\+([\pL\d.])`)

// frontMatter reads each top-level key by itself. Planners often write prose
// that is not valid YAML under one key, and that must not cost the others.
func (r *reading) frontMatter(p page) frontMatter {
	text, line := frontMatterOf(p)
	r.frontMatterBytes += len(text)
	if r.frontMatterBytes > maxFrontMatter {
		r.refuseOversized(p.name, line, "the front matter is larger than 512 KiB in all")
		return nil
	}
	front := frontMatter{}
	lines := strings.Split(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\t", "  "), "\n")
	for start := 0; start < len(lines); {
		end := start + 1
		for end < len(lines) && (lines[end] == "" || strings.ContainsAny(lines[end][:1], " -#]")) {
			end++
		}
		key, _, _ := strings.Cut(lines[start], ":")
		key = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_")
		key = cmp.Or(nearMiss(key, decisiveKeys), key)
		if strings.HasPrefix(key, "files") {
			for i := start; i < end; i++ {
				lines[i] = windowsSeparator.ReplaceAllString(lines[i], "/$1")
			}
		}
		if cause := front.read(key, lines[start:end], line+start); cause != "" && slices.Contains(decisiveKeys, key) {
			r.syntaxError(p.name, line+start, key+" cannot be read: "+cause, "write it once, as a plain YAML value or list")
		}
		start = end
	}
	return front
}

// frontMatterOf also finds front matter below a title, in a YAML fence or between rules.
func frontMatterOf(p page) (text string, line int) {
	if p.FrontLine > 0 {
		return p.FrontMatter, p.FrontLine
	}
	for i, b := range p.Blocks[:min(len(p.Blocks), 6)] {
		switch b.Kind {
		case markdown.Fence:
			text = b.Text
			line = b.Line + 1
		case markdown.Rule:
			length := slices.IndexFunc(p.Blocks[i+1:], func(b markdown.Block) bool { return b.Kind == markdown.Rule })
			text = p.Source[p.LineStart(b.Line+1):max(p.LineStart(p.Blocks[i+1+length].Line), p.LineStart(b.Line+1))]
			line = b.Line + 1
		}
		if slices.ContainsFunc(decisiveKeys, func(key string) bool { return strings.Contains("\n"+text, "\n"+key+":") }) {
			return text, line
		}
	}
	return "", 0
}

// read parses one key's lines, and returns the cause if they cannot be used.
func (f frontMatter) read(key string, lines []string, line int) string {
	if f[key] != nil {
		return "the key appears twice"
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &root); err != nil || slices.ContainsFunc(lines[1:], isBracketedPath) {
		return f.readLoosely(key, lines, line)
	}
	if len(root.Content) == 0 || root.Content[0].Kind != yaml.MappingNode || len(root.Content[0].Content) < 2 {
		return "it is not a key with a value"
	}
	value := root.Content[0].Content[1]
	if key == "must_haves" && value.Kind == yaml.MappingNode {
		if at := slices.IndexFunc(value.Content, func(n *yaml.Node) bool { return n.Value == "truths" }); at%2 == 0 {
			key = "truths"
			value = value.Content[at+1]
		}
	}
	f[key] = &setting{line: line}
	nodes := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		nodes = value.Content
	}
	// Aliases are never followed, so they cannot multiply.
	for _, node := range nodes {
		if node.Kind == yaml.MappingNode && len(node.Content) >= 2 {
			// "- path: a.go", or "- a.go: why".
			pair := node.Content
			node = pair[0]
			if slices.Contains([]string{"path", "file", "plan", "id", "phase"}, node.Value) {
				node = pair[1]
			}
		}
		if node.Kind != yaml.ScalarNode {
			return "it holds an alias or a nested list"
		}
		if node.Value != "" && node.Tag != "!!null" {
			f[key].items = append(f[key].items, scalar{node.Value, line + node.Line - 1})
		}
	}
	return ""
}

func isBracketedPath(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "- [") }

// readLoosely takes a list of paths that YAML trips over, such as *.go or app/[id]/page.tsx.
func (f frontMatter) readLoosely(key string, lines []string, line int) string {
	_, inline, _ := strings.Cut(lines[0], ":")
	inline = strings.TrimSpace(inline)
	s := &setting{line: line}
	add := func(text string, line int) {
		text, _, _ = strings.Cut(text, " #")
		s.items = append(s.items, scalar{strings.Trim(text, ` "'`), line})
	}
	switch {
	case strings.HasPrefix(inline, "[") && strings.HasSuffix(inline, "]"):
		for item := range strings.SplitSeq(inline[1:len(inline)-1], ",") {
			add(item, line)
		}
	case inline != "":
		return "it is not valid YAML"
	}
	for i, text := range lines[1:] {
		text = strings.TrimSpace(text)
		if item, ok := strings.CutPrefix(text, "- "); ok {
			add(item, line+i+1)
		} else if text != "" && text[0] != '#' {
			return "it is not valid YAML"
		}
	}
	f[key] = s
	return ""
}
