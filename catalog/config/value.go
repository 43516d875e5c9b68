package config

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// value is one node of a config with the dotted key that leads to it.
type value struct {
	node *yaml.Node
	key  string
}

// reader stores a value, or says what is wrong with it.
type reader func(value) *Error

// fields holds the reader of each key that a mapping may have.
type fields map[string]reader

func (v value) fail(next, format string, args ...any) *Error {
	return &Error{Line: v.node.Line, Message: fmt.Sprintf(format, args...), Next: next}
}

// wrong reports a value that is not what its key takes.
func (v value) wrong(next string) *Error {
	shown := fmt.Sprintf("%.80q", v.node.Value)
	switch {
	case v.node.Kind == yaml.MappingNode:
		shown = "a mapping"
	case v.node.Kind == yaml.SequenceNode && len(v.node.Content) == 0:
		shown = "an empty list"
	case v.node.Kind == yaml.SequenceNode:
		shown = "a list"
	case v.node.Tag == "!!null" || v.node.Value == "":
		shown = "empty"
	}
	return v.fail(next, "%s cannot be %s", cmp.Or(v.key, "the config"), shown)
}

// entry is one key of a mapping, and its value.
type entry struct{ name, value value }

// entries returns a mapping's keys in order, followed by those that `<<` merges in.
func (v value) entries() ([]entry, *Error) {
	if v.node.Kind != yaml.MappingNode {
		return nil, v.wrong("write a mapping of keys to values")
	}
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(v.node.Content, 2) {
		name := pair[0].Value
		key := strings.TrimPrefix(v.key+"."+name, ".")
		e := entry{value{pair[0], key}, value{pair[1], key}}
		if line, seen := lines[name]; seen {
			return nil, e.name.fail("keep one of them", "%.80q is set twice, here and on line %d", key, line)
		}
		lines[name] = pair[0].Line
		if pair[0].Tag != "!!merge" {
			own = append(own, e)
			continue
		}
		var err *Error
		if merged, err = (value{pair[1], v.key}).entries(); err != nil {
			return nil, err
		}
	}
	return append(own, slices.DeleteFunc(merged, func(e entry) bool { return lines[e.name.node.Value] != 0 })...), nil
}

// read reads a mapping that may hold only the known keys.
func (known fields) read(v value) *Error {
	entries, err := v.entries()
	if err != nil {
		return err
	}
	for _, e := range entries {
		read, ok := known[e.name.node.Value]
		if !ok {
			return e.name.fail(useOneOf(slices.Sorted(maps.Keys(known))), "unknown key %.80q", e.name.key)
		}
		if err := read(e.value); err != nil {
			return err
		}
	}
	return nil
}

// readLater sets a value aside, to be read once the keys that it depends on are.
func readLater(into *value) reader {
	return func(v value) *Error {
		*into = v
		return nil
	}
}

func (v value) present() bool { return v.node != nil }

// check returns what to write instead of a string, or "" if it is fine.
type check func(string) (next string)

func anyText(string) string { return "" }

func text[T ~string](into *T, valid check) reader {
	return func(v value) *Error {
		if v.node.Kind != yaml.ScalarNode || v.node.Tag == "!!null" || strings.TrimSpace(v.node.Value) == "" {
			if next := valid(""); next != "" {
				return v.wrong(next)
			}
			return v.wrong("write some text, in quotes if it holds a colon")
		}
		if next := valid(v.node.Value); next != "" {
			return v.wrong(next)
		}
		*into = T(v.node.Value)
		return nil
	}
}

// list reads a list of strings. One string stands for a list of one.
func list[T ~string](into *[]T, valid check) reader {
	return func(v value) *Error {
		*into = nil
		for _, item := range v.items() {
			var s T
			if err := text(&s, valid)(item); err != nil {
				return err
			}
			*into = append(*into, s)
		}
		return nil
	}
}

// set reads a list that has at least one item and names none twice.
func set[T ~string](into *[]T, valid check) reader {
	return func(v value) *Error {
		if len(v.items()) == 0 {
			return v.wrong(valid(""))
		}
		seen := map[string]bool{}
		for _, item := range v.items() {
			if item.node.Value != "" && seen[item.node.Value] {
				return item.fail("name it once", "%s names %.80q twice", v.key, item.node.Value)
			}
			seen[item.node.Value] = true
		}
		return list(into, valid)(v)
	}
}

func (v value) items() []value {
	if v.node.Kind != yaml.SequenceNode {
		return []value{v}
	}
	items := make([]value, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = value{node, v.key}
	}
	return items
}

func oneOf[T ~string](choices ...T) check {
	return func(s string) string {
		if slices.Contains(choices, T(s)) {
			return ""
		}
		return useOneOf(choices)
	}
}

func useOneOf[T ~string](choices []T) string {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return "use one of: " + strings.Join(names, ", ")
}

// leadingZero matches a number that YAML may read as octal, so that 010 would be 8.
var leadingZero = regexp.MustCompile(`^\+?0[\d_]+$`)

func whole[T int | int64](into *T, least T) reader {
	return func(v value) *Error {
		if leadingZero.MatchString(v.node.Value) {
			return v.wrong("remove the leading zero")
		}
		if v.node.Tag != "!!int" || v.node.Decode(into) != nil || *into < least {
			return v.wrong(fmt.Sprintf("write a whole number, %d or more, without quotes", least))
		}
		return nil
	}
}

func flag(into *bool) reader {
	return func(v value) *Error {
		if v.node.Tag != "!!bool" || v.node.Decode(into) != nil {
			return v.wrong("write true or false, without quotes")
		}
		return nil
	}
}

func dollars(into *float64) reader {
	return func(v value) *Error {
		if leadingZero.MatchString(v.node.Value) {
			return v.wrong("remove the leading zero")
		}
		number := v.node.Tag == "!!int" || v.node.Tag == "!!float"
		if !number || v.node.Decode(into) != nil || !isAmount(*into) {
			return v.wrong("write US dollars as a plain number, such as 2.50")
		}
		return nil
	}
}

func isAmount(dollars float64) bool { return dollars >= 0 && !math.IsInf(dollars, 0) }

func duration(into *time.Duration) reader {
	return func(v value) *Error {
		d, err := time.ParseDuration(v.node.Value)
		if err != nil || d < time.Second {
			return v.wrong("write a time of one second or more with its unit, such as 90s, 45m or 1h30m")
		}
		*into = d
		return nil
	}
}
