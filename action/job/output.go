package job

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/checks"
)

// A value shorter than this is a placeholder, and would match ordinary text.
const minSecretBytes = 8

// secrets holds the job's keys and tokens, by the name of their variable.
type secrets map[string]string

func findSecrets(cfg *config.Config, getenv func(string) string) secrets {
	names := []string{"INPUT_TOKEN", "GITHUB_TOKEN", "GH_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"}
	for _, provider := range catalog.Providers {
		names = append(names, provider.KeyEnv)
	}
	for _, model := range cfg.Models {
		names = append(names, model.KeyEnv)
	}
	found := secrets{}
	for _, name := range names {
		if value := strings.TrimSpace(getenv(name)); len(value) >= minSecretBytes {
			found[name] = value
		}
	}
	return found
}

// heldBy names a secret that data contains, or returns "".
func (s secrets) heldBy(data []byte) string {
	for name, value := range s {
		if bytes.Contains(data, []byte(value)) {
			return name
		}
	}
	return ""
}

var terminalCode = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`)

// clean makes untrusted text fit for a log or a result: it holds no key, and
// no line of it is a workflow command.
func (s secrets) clean(text string) string {
	text = terminalCode.ReplaceAllString(text, "")
	for _, value := range s {
		text = strings.ReplaceAll(text, value, catalog.Redacted)
	}
	lines := strings.Split(checks.Plain(text), "\n")
	for i, line := range lines {
		lines[i] = checks.LogLine(line)
	}
	return strings.Join(lines, "\n")
}

// logger is the only way to the job's log.
type logger struct {
	mu      sync.Mutex
	out     io.Writer
	secrets secrets
}

func (l *logger) printf(format string, args ...any) {
	text := l.secrets.clean(fmt.Sprintf(format, args...))
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = fmt.Fprintln(l.out, text)
}

// Limits on one command's output.
const (
	maxLineBytes   = 64 << 10
	maxLoggedBytes = 1 << 20
	keptBytes      = 16 << 10
)

// transcript logs a command's output as it comes, and keeps the end of it.
// It works in whole lines, so that no key is split before it is redacted.
type transcript struct {
	log    *logger
	line   []byte
	logged int
	kept   []byte
}

func (t *transcript) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		if len(t.line) <= maxLineBytes {
			t.line = append(t.line, piece...)
		}
		if bytes.HasSuffix(piece, []byte("\n")) {
			t.endLine()
		}
	}
	return len(data), nil
}

func (t *transcript) endLine() {
	line := bytes.TrimRight(t.line, "\r\n")
	if len(t.line) > maxLineBytes {
		line = []byte("[a very long line is left out]")
	}
	if t.logged < maxLoggedBytes {
		t.log.printf("  %s", line)
		if t.logged += len(line) + 1; t.logged >= maxLoggedBytes {
			t.log.printf("  [the rest of the output is left out]")
		}
	}
	t.kept = append(append(t.kept, line...), '\n')
	if len(t.kept) > 2*maxLineBytes {
		from := bytes.LastIndexByte(t.kept[:len(t.kept)-keptBytes], '\n') + 1
		t.kept = append(t.kept[:0], t.kept[from:]...)
	}
	t.line = t.line[:0]
}

// end returns the last of the output, cleaned.
func (t *transcript) end() string {
	if len(t.line) > 0 {
		t.endLine()
	}
	return tail(t.log.secrets.clean(string(t.kept)), keptBytes)
}
