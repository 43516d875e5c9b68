package job

import (
	"bytes"
	"fmt"
	"io"
	"sync"
)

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
