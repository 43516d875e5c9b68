package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"planlane/catalog"
	"planlane/catalog/textfile"
)

// MaxBytes is the size of the largest config that is read.
const MaxBytes = 256 << 10

// maxValues limits a config's size once its YAML aliases are expanded. A long
// string counts once more for every bytesPerValue.
const (
	maxValues     = 20_000
	bytesPerValue = 100
)

// Error is a fault in a config file.
type Error struct {
	Path string
	Line int
	// Message gives the cause, and Next what to do about it.
	Message string
	Next    string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d: %s\n  %s", e.Path, e.Line, e.Message, e.Next)
}

// Load reads the first config that is present. A nil argument is an absent
// file. Every error is an *Error.
func Load(planlaneYML, thunderkitJSON []byte) (*Config, error) {
	return LoadFiles(map[string][]byte{Path: planlaneYML, ThunderkitPath: thunderkitJSON})
}

// LoadFile reads one config, and a .json file as thunderkit's. Every error is an *Error.
func LoadFile(path string, data []byte) (*Config, error) {
	parse := parseYAML
	read := readPlanlane
	if strings.EqualFold(filepath.Ext(path), ".json") {
		parse = parseJSON
		read = func(c *Config, root value) *Error { return readThunderkit(c, path, root) }
	}
	fail := func(err *Error) (*Config, error) {
		// A key pasted into the wrong place must not be echoed in a check.
		err.Path = path
		err.Line = max(err.Line, 1)
		err.Message = catalog.Redact(err.Message)
		return nil, err
	}
	if len(data) > MaxBytes {
		return fail(&Error{Message: fmt.Sprintf("the config is larger than %d KiB", MaxBytes>>10), Next: "shorten it; globs can replace long lists of paths"})
	}
	root, fault := parse([]byte(textfile.Text(data)))
	if fault != nil {
		return fail(fault)
	}
	cfg := Default()
	if fault := read(cfg, value{node: root}); fault != nil {
		return fail(fault)
	}
	return cfg, nil
}

var yamlProblem = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// pasteFaults are what copying from a web page or a chat leaves behind. YAML's
// own errors do not name them, and it takes a no-break space for a letter.
var pasteFaults = []struct {
	pattern       *regexp.Regexp
	message, next string
}{
	{regexp.MustCompile("(?m)^```"), "this line is a Markdown code fence", "remove the ``` lines"},
	{regexp.MustCompile(`(?m)^[^#\n]*\x{a0}`), "this line holds a no-break space", `type a plain space in its place; if you mean it, write \u00a0 in double quotes`},
}

func parseYAML(text []byte) (*yaml.Node, *Error) {
	for _, fault := range pasteFaults {
		if at := fault.pattern.FindIndex(text); at != nil {
			line := 1 + bytes.Count(text[:at[0]], []byte("\n"))
			return nil, &Error{Line: line, Message: fault.message, Next: fault.next}
		}
	}
	root := &yaml.Node{Kind: yaml.MappingNode}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for found := false; ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			match := yamlProblem.FindStringSubmatch(err.Error())
			line, _ := strconv.Atoi(match[1])
			return nil, &Error{Line: line, Message: "this is not valid YAML: " + match[2], Next: "indent with spaces, and quote values that start with *, & or @ or that hold a colon"}
		}
		if document.Content[0].Tag == "!!null" {
			continue
		}
		if found {
			return nil, &Error{Line: document.Line, Message: "a second YAML document starts here", Next: "remove the --- line"}
		}
		root = document.Content[0]
		found = true
	}
	left := maxValues
	return root, expandAliases(root, &left)
}

// expandAliases puts each anchor's value in the place of its aliases. The count
// of values left also ends an alias that holds itself.
func expandAliases(node *yaml.Node, left *int) *Error {
	for i, child := range node.Content {
		if child.Kind == yaml.AliasNode {
			node.Content[i] = child.Alias
		}
		*left -= 1 + len(node.Content[i].Value)/bytesPerValue
		if *left < 0 {
			return &Error{Line: child.Line, Message: fmt.Sprintf("the config holds more than %d values once its aliases are expanded", maxValues), Next: "use fewer aliases, and none inside another"}
		}
		if err := expandAliases(node.Content[i], left); err != nil {
			return err
		}
	}
	return nil
}
