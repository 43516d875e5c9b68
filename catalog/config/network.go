package config

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// NetworkPresets are the hosts that each ecosystem's client downloads from.
var NetworkPresets = map[string][]string{
	"crates":   {"index.crates.io", "static.crates.io"},
	"github":   {"github.com", "codeload.github.com", "*.githubusercontent.com"},
	"go":       {"proxy.golang.org", "sum.golang.org", "storage.googleapis.com"},
	"maven":    {"repo.maven.apache.org", "repo1.maven.org"},
	"npm":      {"registry.npmjs.org", "registry.yarnpkg.com"},
	"nuget":    {"api.nuget.org"},
	"pypi":     {"pypi.org", "files.pythonhosted.org"},
	"rubygems": {"rubygems.org", "index.rubygems.org"},
}

// A lone word is more likely a misspelt preset than a host.
var hostName = matching(`(\*\.)?[\w-]+((\.[\w-]+)+|(\.[\w-]+)*:[1-9]\d{0,4})`,
	"write a host such as example.com, *.example.com or example.com:8443, or "+useOneOf(slices.Sorted(maps.Keys(NetworkPresets))))

func host(s string) string {
	if NetworkPresets[strings.ToLower(s)] != nil {
		return ""
	}
	name, port, _ := strings.Cut(s, ":")
	_, badPort := strconv.ParseUint(cmp.Or(port, "443"), 10, 16)
	isAddressPattern := strings.HasPrefix(name, "*") && strings.Trim(name, "*.0123456789") == ""
	if badPort != nil || isAddressPattern {
		return hostName("")
	}
	return hostName(s)
}

// Hosts returns Network with each preset replaced by its hosts.
func (c *Config) Hosts() (hosts []string) {
	for _, entry := range c.Network {
		if preset := NetworkPresets[strings.ToLower(entry)]; preset != nil {
			hosts = append(hosts, preset...)
		} else {
			hosts = append(hosts, entry)
		}
	}
	return hosts
}
