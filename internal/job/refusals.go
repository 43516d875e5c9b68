package job

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"

	"planlane/catalog/config"
	"planlane/internal/job/jail"
)

// Jailed code chooses the addresses, so there is a limit to how many are kept, and how many a problem names.
const (
	maxRefusals      = 100
	maxNamedRefusals = 3
)

// refusals are the requests of jailed code that were turned away, each as a sentence that says what to add.
type refusals struct {
	log       *logger
	mu        sync.Mutex
	sentences []string
}

func (r *refusals) note(refusal jail.Refusal) {
	sentence := r.log.secrets.clean(describeRefusal(refusal))
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.sentences) < maxRefusals && !slices.Contains(r.sentences, sentence) {
		r.sentences = append(r.sentences, sentence)
		r.log.printf("%s", sentence)
	}
}

func (r *refusals) all() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.sentences)
}

func describeRefusal(refusal jail.Refusal) string {
	address := fmt.Sprintf("%.300s", refusal.Address)
	host := strings.TrimSuffix(strings.TrimSuffix(address, ":443"), ":80")
	switch {
	case refusal.Reason == jail.Unlisted:
		return fmt.Sprintf("The jail refused a connection to %q. If the work needs it, add %q to `network:` in %s.", address, presetOr(host), config.Path)
	case refusal.Reason == jail.Upload:
		return fmt.Sprintf("The jail refused an upload to %q, which is for downloads only.", address)
	case refusal.Variable != "":
		return fmt.Sprintf("The registry at %q did not accept %s. Check that secret, and the registry's `username` in %s.", address, refusal.Variable, config.Path)
	}
	return fmt.Sprintf("The registry at %q wants a token. If the work needs it, add `registries: {private: {url: %q, token_env: REGISTRY_TOKEN}}` to %s.",
		address, "https://"+host, config.Path)
}

// presetOr returns the smallest preset that has the host, or else the host.
func presetOr(host string) string {
	presets := slices.Sorted(maps.Keys(config.NetworkPresets))
	slices.SortStableFunc(presets, func(a, b string) int { return len(config.NetworkPresets[a]) - len(config.NetworkPresets[b]) })
	for _, name := range presets {
		if jail.Allowlist(config.NetworkPresets[name]).Allows(net.JoinHostPort(host, "443")) {
			return name
		}
	}
	return host
}

// Clients word it in many ways, but they name the port, and say that it was refused.
var (
	loopbackPort      = regexp.MustCompile(`(?:localhost|127\.0\.0\.1|::1)[^\s\d]{0,3}(?:[ ,(]+(?:[\d.:]+\), )?port[ =]?|[:/])(\d{4,5})\b`)
	connectionRefused = regexp.MustCompile(`(?i)ECONNREFUSED|connection.{0,40} refused`)
)

// withMissing adds to the failure of a command that ran before any work what the config may lack for it.
func (r *runner) withMissing(err error) error {
	f, isFailure := errors.AsType[*failure](err)
	if !isFailure || r.jail == nil {
		return err
	}
	hints := r.refusals.all()
	hints = hints[:min(len(hints), maxNamedRefusals)]
	hints = append(hints, serviceHints(f.output)...)
	for _, hint := range hints {
		f.problem += ". " + strings.TrimSuffix(hint, ".")
	}
	return f
}

// serviceHints names the line of config to add, if a command's output says that nothing listens on a port.
func serviceHints(output string) []string {
	port := loopbackPort.FindStringSubmatch(output)
	if port == nil || !connectionRefused.MatchString(output) {
		return nil
	}
	return []string{fmt.Sprintf("If it needs a service on port %s, add `services: {NAME: {ports: [%[1]s]}}` to %s.", port[1], config.Path)}
}
