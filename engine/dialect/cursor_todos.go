package dialect

import (
	"cmp"
	"regexp"
	"strings"

	"planlane/engine/dialect/internal/markdown"
)

// todo is an entry under "todos:" in Cursor's front matter.
type todo struct {
	line, lastLine int
	// indent is the column of its keys.
	indent  int
	members []*todoMember
	// byKey holds the first member with each key.
	byKey map[string]*todoMember
}

// todoMember is a key, with the lines of its value.
type todoMember struct {
	key   string
	line  int
	lines []string
}

var todoKey = regexp.MustCompile(`^(\s*(-\s+)?)(\w+):(?:\s+|$)`)

// todosOf goes by lines, since Cursor leaves text such as "Phase 1: Store" unquoted, which is not valid YAML.
func todosOf(p page) []*todo {
	var todos []*todo
	var last *todo
	inList := false
	// Other front matter has lists with ids too.
	areTodos := false
	for i, line := range strings.Split(p.Source[:endOfPreamble(p)], "\n") {
		number := i + 1
		text := strings.TrimSpace(line)
		key := todoKey.FindStringSubmatch(line)
		opensEntry := key != nil && key[2] != ""
		switch {
		case text == "" || text[0] == '#':
			continue
		case text == "---" || key != nil && key[1] == "":
			inList = text == "todos:"
			areTodos = areTodos || inList
			continue
		case !inList && !strings.HasPrefix(text, "- id:"):
			continue
		case last == nil || opensEntry && strings.Index(line, "-") < last.indent:
			last = &todo{line: number, indent: len(line) - len(strings.TrimLeft(line, " \t-")), byKey: map[string]*todoMember{}}
			todos = append(todos, last)
		}
		inList = true
		areTodos = areTodos || strings.HasPrefix(text, "content:")
		last.lastLine = number
		switch {
		case key != nil && len(key[1]) <= last.indent:
			last.add(&todoMember{key: key[3], line: number, lines: []string{strings.TrimSpace(line[len(key[0]):])}})
		case len(last.members) == 0:
			last.add(&todoMember{line: number, lines: []string{text}})
		default:
			member := last.members[len(last.members)-1]
			member.lines = append(member.lines, text)
		}
	}
	if !areTodos {
		return nil
	}
	return todos
}

// endOfPreamble returns the offset of the first heading or code block. Front matter that has lost a rule is still above that.
func endOfPreamble(p page) int {
	for i := range p.Blocks {
		if b := &p.Blocks[i]; b.Kind == markdown.Heading || b.Kind == markdown.Fence {
			return p.LineStart(b.Line)
		}
	}
	return len(p.Source)
}

func (t *todo) add(member *todoMember) {
	t.members = append(t.members, member)
	t.byKey[member.key] = cmp.Or(t.byKey[member.key], member)
}

func (t *todo) member(key string) *todoMember { return t.byKey[key] }

func (t *todo) text(key string) string {
	if member := t.member(key); member != nil {
		return member.text()
	}
	return ""
}

// text joins the lines, less quotes and the sign that opens a block of text.
func (m *todoMember) text() string {
	return strings.Trim(strings.TrimLeft(strings.Join(m.lines, " "), "|>-"), ` "'`)
}

// list reads both "[a, b]" and a line for each item.
func (m *todoMember) list() []string {
	var items []string
	for item := range strings.SplitSeq(strings.Join(m.lines, ","), ",") {
		item = strings.Trim(item, `-[] "'`)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}
