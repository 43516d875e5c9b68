package jail

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"planlane/catalog/config"
)

const hostName = `[a-z0-9_-]+(?:\.[a-z0-9_-]+)*`

var (
	namePattern  = regexp.MustCompile(`^` + hostName + `$`)
	entryPattern = regexp.MustCompile(`^(\*\.)?(` + hostName + `)(?::([1-9][0-9]*))?$`)
)

// Allowlist is the hosts that jailed code may reach. Its zero value allows none.
type Allowlist struct {
	rules []hostRule
}

type hostRule struct {
	host       string
	subdomains bool
	// port is empty for 80 and 443.
	port string
}

// ParseAllowlist reads the config's network entries. Each is a preset, HOST or
// *.HOST, and a host may be followed by :PORT.
func ParseAllowlist(entries []string) (Allowlist, error) {
	var list Allowlist
	for _, entry := range entries {
		hosts, isPreset := config.NetworkPresets[strings.ToLower(entry)]
		if !isPreset {
			hosts = []string{strings.ToLower(entry)}
		}
		for _, host := range hosts {
			rule, ok := parseRule(host)
			if !ok {
				return Allowlist{}, fmt.Errorf("`network:` in .github/planlane.yml lists %q; give a host such as example.com, *.example.com or example.com:8443, or a preset: %s",
					entry, strings.Join(slices.Sorted(maps.Keys(config.NetworkPresets)), ", "))
			}
			list.rules = append(list.rules, rule)
		}
	}
	return list, nil
}

func parseRule(entry string) (hostRule, bool) {
	parts := entryPattern.FindStringSubmatch(entry)
	if parts == nil {
		return hostRule{}, false
	}
	rule := hostRule{subdomains: parts[1] != "", host: parts[2], port: parts[3]}
	if rule.subdomains && strings.Trim(rule.host, "0123456789.") == "" {
		return hostRule{}, false
	}
	if rule.port == "" {
		// A lone word is more likely a misspelt preset than a host.
		return rule, strings.Contains(rule.host, ".")
	}
	_, err := strconv.ParseUint(rule.port, 10, 16)
	return rule, err == nil
}

func (a Allowlist) allows(host, port string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	return namePattern.MatchString(host) && slices.ContainsFunc(a.rules, func(r hostRule) bool {
		if port != r.port && (r.port != "" || port != "80" && port != "443") || port == "" {
			return false
		}
		if r.subdomains {
			return strings.HasSuffix(host, "."+r.host)
		}
		return host == r.host
	})
}
