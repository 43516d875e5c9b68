package harness

import (
	"fmt"
	"strings"
	"unicode"

	"planlane/catalog"
)

// Error says why a run does not count. Its message is one line, with keys masked.
type Error struct {
	Reason  Reason
	Message string
}

func (e *Error) Error() string { return e.Message }

// Reason is the kind of a run's outcome.
type Reason string

// Verified is the only success.
const (
	Verified            Reason = "verified"
	IdentityUnavailable Reason = "identity_unavailable"
	ModelMismatch       Reason = "model_mismatch"
	ProcessExit         Reason = "process_exit"
	ProcessError        Reason = "process_error"
	UnexpectedResponse  Reason = "unexpected_response"
	TerminalError       Reason = "terminal_error"
	MissingCompletion   Reason = "missing_completion"
	ToolActivity        Reason = "tool_activity"
	Malformed           Reason = "malformed"
	InvalidEncoding     Reason = "invalid_encoding"
	OutputLimit         Reason = "output_limit"
	ExecutableMissing   Reason = "executable_missing"
	DeadlineExceeded    Reason = "deadline_exceeded"
	CleanupTimeout      Reason = "cleanup_timeout"
	BudgetSpent         Reason = "budget_spent"
	// ProviderUnavailable means that the provider's trouble outlasted every retry and restart.
	ProviderUnavailable Reason = "provider_unavailable"
)

// Status groups reasons for a report.
func (r Reason) Status() string {
	switch r {
	case Verified:
		return "reachable"
	case IdentityUnavailable:
		return "unverified"
	case ModelMismatch:
		return "substituted"
	case Malformed, InvalidEncoding, OutputLimit:
		return "malformed"
	case ExecutableMissing:
		return "not-installed"
	case DeadlineExceeded, CleanupTimeout:
		return "timeout"
	default:
		return "unreachable"
	}
}

func failure(reason Reason, format string, args ...any) *Error {
	return &Error{reason, fmt.Sprintf(format, args...)}
}

// excerpt is the end of a program's words, as one safe line.
func excerpt(text string) string {
	const most = 400
	words := strings.FieldsFunc(catalog.Redact(text), func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > most {
		return "…" + string(line[len(line)-most:])
	}
	return string(line)
}
