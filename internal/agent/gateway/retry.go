package gateway

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/tidwall/gjson"
)

const (
	defaultPatience = 15 * time.Minute
	defaultIdle     = 5 * time.Minute
	// maxUnreachedTries is for an endpoint that has never answered, whose address is probably wrong.
	maxUnreachedTries = 3
)

// retryableError is a try that failed before the harness was sent anything, and that waiting may cure.
type retryableError struct {
	problem string
	// wait is how long the provider asked to be left alone.
	wait time.Duration
	// unreached is set when no connection was made.
	unreached bool
}

func (s *retryableError) Error() string { return s.problem }

func isRetryable(err error) bool { return errors.As(err, new(*retryableError)) }

// run tries the request until it is answered, or ends the run when patience is spent.
func (x *exchange) run(ctx context.Context) error {
	if x.route.free {
		// A harness does without a token count.
		return x.try(ctx)
	}
	x.meter.unanswered.Store(true)
	patience := x.patience(ctx)
	pause := newPauses(patience)
	tries := 0
	// Waiting ends when the harness hangs up. It may ask again, and two answers would be paid for.
	_, err := backoff.Retry(x.request.Context(), func() (struct{}, error) {
		tries++
		err := x.try(ctx)
		var failed *retryableError
		if !errors.As(err, &failed) || ctx.Err() != nil {
			return struct{}{}, backoff.Permanent(err)
		}
		x.meter.note(failed.problem)
		if failed.unreached && !x.everReached() && tries >= maxUnreachedTries {
			return struct{}{}, backoff.Permanent(err)
		}
		pause.atLeast = failed.wait
		return struct{}{}, err
	}, backoff.WithBackOff(pause), backoff.WithMaxElapsedTime(patience))

	if isRetryable(err) && ctx.Err() == nil {
		x.meter.giveUp(tries, err)
	}
	return err
}

// patience leaves half of the run's remaining time for the work that would follow an answer.
func (g *Gateway) patience(ctx context.Context) time.Duration {
	patience := cmp.Or(g.opts.Patience, defaultPatience)
	if deadline, has := ctx.Deadline(); has {
		return min(patience, time.Until(deadline)/2)
	}
	return patience
}

// everReached counts the earlier runs on the same budget, such as a lane's probe.
func (g *Gateway) everReached() bool { return g.reached.Load() || g.opts.Spent.Tokens() > 0 }

// pauses grow from a second to a minute, or less when patience is short. None is shorter than the provider asks.
type pauses struct {
	backoff.ExponentialBackOff
	atLeast time.Duration
}

func newPauses(patience time.Duration) *pauses {
	return &pauses{ExponentialBackOff: backoff.ExponentialBackOff{
		InitialInterval:     min(time.Second, patience/100),
		MaxInterval:         min(time.Minute, patience/10),
		Multiplier:          2,
		RandomizationFactor: backoff.DefaultRandomizationFactor,
	}}
}

func (p *pauses) NextBackOff() time.Duration {
	return max(p.ExponentialBackOff.NextBackOff(), p.atLeast)
}

// retryAfter reads the wait that a reply asks for, in seconds or as a date.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}

func isUnreached(err error) bool {
	network, isNetwork := errors.AsType[*net.OpError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	notConnected := isNetwork && (network.Op == "dial" || network.Op == "proxyconnect")
	return badCertificate || notTLS || notConnected
}

func isTransientStatus(status int) bool {
	serverFailed := status >= http.StatusInternalServerError && status != http.StatusNotImplemented
	return serverFailed || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// transientErrors are Anthropic's and OpenAI's names for those statuses, within a stream.
var transientErrors = regexp.MustCompile(`^(overloaded_error|rate_limit_error|api_error|timeout_error|rate_limit_exceeded|server_error|server_is_overloaded)$`)

// isTransientError judges an error that came in a reply of status 200.
func isTransientError(failure gjson.Result) bool {
	code := failure.Get("code")
	return isTransientStatus(int(code.Int())) || transientErrors.MatchString(code.Str) || transientErrors.MatchString(failure.Get("type").Str)
}

// isQuotaSpent tells a 429 that will last from a rate limit, by Anthropic's, OpenAI's and Google's signs.
func isQuotaSpent(reply *http.Response, body string) bool {
	if reply.StatusCode != http.StatusTooManyRequests {
		return false
	}
	failure := gjson.Get(body, "error")
	return reply.Header.Get("X-Should-Retry") == "false" ||
		failure.Get("code").Str == "insufficient_quota" ||
		strings.Contains(failure.Get("details.#.violations.#.quotaId").Raw, "PerDay")
}
