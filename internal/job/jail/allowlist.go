package jail

import (
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// Allowlist is hosts that jailed code may reach. Each is HOST or *.HOST, for ports 80 and 443, or ends in :PORT.
type Allowlist []string

var hostName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

// Allows reports whether the list has HOST:PORT.
func (a Allowlist) Allows(address string) bool {
	host, port, _ := net.SplitHostPort(address)
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	_, notAnAddress := netip.ParseAddr(host)
	return hostName.MatchString(host) && slices.ContainsFunc(a, func(entry string) bool {
		name, listedPort, hasPort := strings.Cut(strings.ToLower(entry), ":")
		ports := []string{"80", "443"}
		if hasPort {
			ports = []string{listedPort}
		}
		domain, isWildcard := strings.CutPrefix(name, "*")
		inDomain := isWildcard && notAnAddress != nil && strings.HasSuffix(host, domain)
		return slices.Contains(ports, port) && (host == name || inDomain)
	})
}
