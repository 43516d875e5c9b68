package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"planlane/catalog"
	"planlane/engine/ledger"
)

// The reasons why a run does not count. Close returns an error that wraps one of them.
var (
	ErrSubstituted = errors.New("another model answered")
	ErrUnverified  = errors.New("the provider's reply named no model")
	ErrUnused      = errors.New("no reply came through the gateway")
	ErrBudget      = errors.New("the budget is spent")
	ErrRejected    = errors.New("the provider refused the request")
	ErrUnavailable = errors.New("the provider is unavailable")
)

// meter keeps a run's account.
type meter struct {
	model  catalog.Model
	budget ledger.Budget
	stop   func(error)

	// unanswered is set from the start of a request until the end of its answer is read.
	unanswered atomic.Bool

	mu    sync.Mutex
	usage ledger.Usage
	// named and anonymous say whether any reply named its model, and whether any did not.
	named, anonymous bool
	trouble          string
	stopped          error
}

func newMeter(opts Options) *meter {
	usage := opts.Spent
	usage.Model = opts.Model.Key
	usage.Requested = opts.Model.ID
	usage.Observed = ""
	return &meter{model: opts.Model, budget: opts.Budget, stop: opts.Stop, usage: usage}
}

// admit counts a request, once however often it is tried, or ends the run. A cap is checked
// before each request, so the replies under way can take the total past it.
func (m *meter) admit() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch used := m.usage; {
	case m.stopped != nil:
	case m.anonymous:
		m.end(ErrUnverified)
	case m.budget.Requests > 0 && used.Requests >= m.budget.Requests:
		m.end(fmt.Errorf("%w: %d requests (budget.requests)", ErrBudget, used.Requests))
	case m.budget.Tokens > 0 && used.Tokens() >= m.budget.Tokens:
		m.end(fmt.Errorf("%w: %d tokens (budget.tokens is %d)", ErrBudget, used.Tokens(), m.budget.Tokens))
	case m.budget.USD > 0 && used.USD >= m.budget.USD:
		m.end(fmt.Errorf("%w: $%.2f (budget.usd is %.2f)", ErrBudget, used.USD, m.budget.USD))
	default:
		m.usage.Requests++
	}
	return m.stopped
}

// identify records the model that a reply names, and ends the run if it is another.
func (m *meter) identify(observed string) error {
	if observed == "" {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.stopped != nil || observed == m.usage.Observed:
	case m.model.IsNamedBy(observed):
		m.usage.Observed = observed
	default:
		m.usage.Observed = fmt.Sprintf("%.100s", catalog.Redact(observed))
		m.end(fmt.Errorf("%w: the provider served %q in place of %s; if that id stands for this model, name it in models.%s.answers_as",
			ErrSubstituted, m.usage.Observed, m.model.ID, m.model.Key))
	}
	return m.stopped
}

// charge adds a reply to the account, and returns the total.
func (m *meter) charge(r reading) ledger.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := r.tokens()
	m.usage.InputTokens += t.Prompt()
	m.usage.OutputTokens += t.Output
	m.usage.USD += m.model.Cost(t)

	m.named = m.named || r.named
	m.trouble = ""
	if r.failure != "" {
		m.trouble = "the provider failed: " + r.failure
	} else if !r.named {
		m.anonymous = true
	}
	return m.usage
}

// providerFailed ends the run on an answer that no retry will change. Some harnesses retry a 401 for minutes.
func (m *meter) providerFailed(status int, message string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	isDenied := status == http.StatusUnauthorized || status == http.StatusPaymentRequired || status == http.StatusForbidden
	switch {
	case isDenied && m.model.API == catalog.CopilotAPI:
		m.end(fmt.Errorf("%w with HTTP %d %q; check that the job has `copilot-requests: write`, and that the organization allows Copilot CLI to be billed to it", ErrRejected, status, message))
	case isDenied && m.model.SignsIn():
		m.end(fmt.Errorf("%w with HTTP %d %q; check that the job's sign-in to %s may call the model, and has not expired", ErrRejected, status, message, m.model.Provider))
	case isDenied:
		m.end(fmt.Errorf("%w with HTTP %d %q; check the key in %s and its account", ErrRejected, status, message, cmp.Or(m.model.KeyEnv, "key_env")))
	case status == http.StatusTooManyRequests:
		// Waiting out a rate limit is tried first, so this is a spent quota.
		m.end(fmt.Errorf("%w with HTTP %d %q; check the quota and billing of the account of %s", ErrRejected, status, message, m.model.Key))
	case status == http.StatusNotFound || status < http.StatusBadRequest:
		m.end(fmt.Errorf("%w with HTTP %d %q; check the id and base_url of %s", ErrRejected, status, message, m.model.Key))
	default:
		m.trouble = httpTrouble(status, message)
	}
}

func httpTrouble(status int, message string) string {
	return fmt.Sprintf("the provider answered HTTP %d %q", status, message)
}

// giveUp ends the run, so that the harness does not repeat the wait with retries of its own.
func (m *meter) giveUp(tries int, last error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.trouble = ""
	m.end(fmt.Errorf("%w: on try %d, %w; check its status and the base_url of %s, then try again", ErrUnavailable, tries, last, m.model.Key))
}

func (m *meter) note(trouble string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.trouble = trouble
}

func (m *meter) lastTrouble() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.trouble
}

// end keeps the first reason only. The caller holds the lock.
func (m *meter) end(reason error) {
	if m.stopped == nil {
		m.stopped = reason
		m.stop(reason)
	}
}

func (m *meter) verdict() (ledger.Usage, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	usage := m.usage
	if m.anonymous && !errors.Is(m.stopped, ErrSubstituted) {
		usage.Observed = ""
	}
	switch {
	case m.stopped != nil:
		return usage, m.stopped
	case m.anonymous:
		return usage, ErrUnverified
	case !m.named:
		return usage, ErrUnused
	}
	return usage, nil
}
