package admin

import (
	"fmt"
	"net"
	"net/url"
	"strings"

	"planlane/internal/gh"
)

// Site returns the web address of the GitHub whose REST API is at api. It
// refuses one to which credentials would travel unencrypted.
func Site(api string) (*url.URL, error) {
	site, err := url.Parse(api)
	if err != nil || !isSafeForTokens(site) {
		return nil, fmt.Errorf("%q is not the https URL of GitHub's API\n  give one such as %s or https://HOST/api/v3", api, gh.PublicAPI)
	}
	if strings.Trim(site.Path, "/") == "" {
		site.Host = strings.TrimPrefix(site.Host, "api.")
	}
	return &url.URL{Scheme: site.Scheme, Host: site.Host}, nil
}

func isSafeForTokens(address *url.URL) bool {
	private := address.Scheme == "https" || address.Scheme == "http" && IsLoopback(address)
	return private && address.Hostname() != "" && address.User == nil
}

// IsLoopback reports whether an address names this machine.
func IsLoopback(address *url.URL) bool {
	return address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
}
