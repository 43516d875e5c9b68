package job

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"planlane/internal/agent/activity"
)

// logger is the only way to the job's log.
type logger struct {
	mu      sync.Mutex
	out     io.Writer
	secrets secrets

	// watch is the host's, and may be nil.
	watch         activity.Watcher
	lane          string
	activityBytes int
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
	recentBytes    = 16 << 10
)

// commandOutput logs a command's output as it comes, and keeps the end of it.
// It works in whole lines, so that no key is split before it is redacted.
type commandOutput struct {
	log    *logger
	line   []byte
	logged int
	recent []byte
}

func (t *commandOutput) Write(data []byte) (int, error) {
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

func (t *commandOutput) endLine() {
	line := bytes.TrimRight(t.line, "\r\n")
	if len(t.line) > maxLineBytes {
		line = []byte("[a very long line is left out]")
	}
	if t.logged < maxLoggedBytes {
		t.log.printf("  %s", line)
		t.logged += len(line) + 1
		if t.logged >= maxLoggedBytes {
			t.log.printf("  [the rest of the output is left out]")
		}
	}
	t.recent = append(append(t.recent, line...), '\n')
	if len(t.recent) > 2*maxLineBytes {
		from := bytes.LastIndexByte(t.recent[:len(t.recent)-recentBytes], '\n') + 1
		t.recent = append(t.recent[:0], t.recent[from:]...)
	}
	t.line = t.line[:0]
}

// end returns the last of the output, cleaned.
func (t *commandOutput) end() string {
	if len(t.line) > 0 {
		t.endLine()
	}
	return tail(t.log.secrets.clean(string(t.recent)), recentBytes)
}
