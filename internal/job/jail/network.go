package jail

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Network is all that jailed code may reach, besides its gateways.
type Network struct {
	// Open hosts may be sent anything.
	Open Allowlist
	// Downloads are hosts that may only be read from, unless they are also open.
	Downloads Allowlist
	// Registries may only be read from, even if they are also open.
	Registries []Registry
	// Ports are on the runner's loopback, and appear on the jail's.
	Ports []int
	// Refused is told of each request that is turned away.
	Refused func(Refusal)
}

// Registry is a host whose credential the proxy adds, so that jailed code never has it.
type Registry struct {
	// URL starts with https. Only requests at or below its path get the credential.
	URL *url.URL
	// Token may be empty. Variable names where it came from.
	Token, Variable string
	// Username is set if the token is that account's password.
	Username string
}

// Refusal is a request that was turned away.
type Refusal struct {
	Reason Reason
	// Address is HOST:PORT, as jailed code gave it.
	Address string
	// Variable is that of the registry whose credential was sent, if one was.
	Variable string
}

// Reason is why a request was turned away.
type Reason int

// The proxy refuses for the first two reasons, and the host itself for the third.
const (
	Unlisted Reason = iota
	Upload
	Unauthorized
)

func (n Network) isForDownloads(address string) bool {
	isRegistry := slices.ContainsFunc(n.Registries, func(r Registry) bool { return r.isAt(address) })
	return isRegistry || n.Downloads.Allows(address) && !n.Open.Allows(address)
}

func (r Registry) isAt(address string) bool { return Allowlist{addressOf(r.URL)}.Allows(address) }

// registryOf returns the registry with the longest path that a URL lies below, or a zero one.
func (n Network) registryOf(u *url.URL) (found Registry) {
	if u.Scheme != "https" || !isPlainPath(u.Path) {
		return found
	}
	for _, r := range n.Registries {
		isBelow := strings.HasPrefix(u.Path+"/", r.URL.Path+"/")
		isCloser := found.URL == nil || len(r.URL.Path) > len(found.URL.Path)
		if r.isAt(addressOf(u)) && isBelow && isCloser {
			found = r
		}
	}
	return found
}

// isPlainPath reports whether a decoded path leads where it seems to, on any server.
func isPlainPath(path string) bool {
	return !strings.Contains(path, "/..") && !strings.ContainsAny(path, `%\;?#`)
}

// isDownload reports whether a request only reads.
func (n Network) isDownload(r *http.Request) bool {
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return r.ContentLength == 0
	}
	if r.Method != http.MethodPost || r.URL.RawQuery != "" || !isPlainPath(r.URL.Path) {
		return false
	}
	// These two ask their questions with POST. On a host that stores files, any path could name an upload.
	isGitHost := r.URL.Hostname() == "github.com" || n.registryOf(r.URL).URL != nil
	isGitFetch := isGitHost && strings.HasSuffix(r.URL.Path, "/git-upload-pack")
	isNPMAudit := strings.HasPrefix(r.URL.Path, "/-/npm/v1/security/")
	return isGitFetch || isNPMAudit
}

func addressOf(u *url.URL) string {
	usualPort := "80"
	if u.Scheme == "https" {
		usualPort = "443"
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), usualPort))
}
