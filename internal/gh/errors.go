package gh

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
)

// LimitError is a rate limit that lasts too long to sit out.
type LimitError struct{ Wait time.Duration }

func (e *LimitError) Error() string {
	return fmt.Sprintf("GitHub's rate limit holds for another %s", e.Wait.Round(time.Second))
}

// ErrNoAccess means that the App was uninstalled or suspended.
var ErrNoAccess = errors.New("the App no longer has access to the installation")

// TokenError explains err, the failure to get an installation's token, by GitHub's response, which it closes.
func TokenError(response *http.Response, err error) error {
	body, _ := readAtMost(response.Body, maxReplyBytes)
	switch {
	case isLimit(response, body):
		return &LimitError{Wait: limitWait(response.Header)}
	case response.StatusCode == http.StatusNotFound, response.StatusCode == http.StatusForbidden && bytes.Contains(body, []byte("suspended")):
		return fmt.Errorf("%w: %w", ErrNoAccess, err)
	}
	return err
}

// lasting reports whether a request's error will be the same a moment later.
func lasting(err error) bool {
	_, limited := errors.AsType[*LimitError](err)
	return limited || errors.Is(err, ErrNoAccess)
}

// graphQLError is an entry of a reply's errors, which GitHub sends with status 200.
type graphQLError struct {
	Type    string
	Message string
	Path    []any
}

func (e *graphQLError) Error() string { return "GitHub: " + e.Message }

// refusalTypes are those of the errors that trying again will not mend.
var refusalTypes = []string{"FORBIDDEN", "NOT_FOUND", "UNPROCESSABLE"}

// harmless reports whether the error only explains a null that the reply may well hold.
func (e *graphQLError) harmless() bool {
	if len(e.Path) == 0 {
		return false
	}
	field, _ := e.Path[len(e.Path)-1].(string)
	missingLedgerFile := e.Type == "NOT_FOUND" && (strings.HasPrefix(field, "record") || field == "debts")
	// A check run may be that of someone else's private App, or of a workflow that the token may not read.
	hiddenSource := e.Type == "FORBIDDEN" && (field == "app" || field == "workflowRun")
	// A fork is beyond the token's reach. What shares its commit is then found among this repository's open pull requests.
	hiddenFork := e.Type == "FORBIDDEN" && field == "associatedPullRequests"
	refusedOptional := strings.HasPrefix(field, optionalAlias) && slices.Contains(refusalTypes, e.Type)
	return missingLedgerFile || hiddenSource || hiddenFork || refusedOptional
}

// lostRace reports whether a commit failed because its branch had moved. GitHub
// calls that stale data if it sees it beforehand, and forbidden if the race was close.
func lostRace(err error) bool {
	fault, ok := errors.AsType[*graphQLError](err)
	return ok && (fault.Type == "STALE_DATA" || strings.Contains(fault.Message, " but expected "))
}

// Refusal returns GitHub's message if err is one that trying again will not mend.
func Refusal(err error) (message string, refused bool) {
	if graph, ok := errors.AsType[*graphQLError](err); ok {
		return graph.Message, slices.Contains(refusalTypes, graph.Type) && !lostRace(err)
	}
	if rest, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return rest.Message, hasStatus(err, http.StatusForbidden, http.StatusNotFound, http.StatusUnprocessableEntity)
	}
	return "", false
}

// Unauthorized reports whether GitHub no longer takes the token.
func Unauthorized(err error) bool { return hasStatus(err, http.StatusUnauthorized) }

func hasStatus(err error, statuses ...int) bool {
	rest, ok := errors.AsType[*github.ErrorResponse](err)
	return ok && slices.Contains(statuses, rest.Response.StatusCode)
}

// NotFound reports whether GitHub answered 404.
func NotFound(err error) bool { return hasStatus(err, http.StatusNotFound) }

// IgnoreNotFound returns err unless it is a 404.
func IgnoreNotFound(err error) error {
	if NotFound(err) {
		return nil
	}
	return err
}
