package config

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// NetworkPresets are the hosts that each ecosystem's clients download from. The jail refuses uploads to them.
var NetworkPresets = map[string][]string{
	"crates": {"index.crates.io", "static.crates.io", "static.rust-lang.org"},
	"github": {"github.com", "codeload.github.com", "*.githubusercontent.com"},
	"go":     {"proxy.golang.org", "sum.golang.org", "storage.googleapis.com"},
	"gradle": {
		"repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org", "dl.google.com",
		// The wrapper is sent from the first of these to the others.
		"services.gradle.org", "downloads.gradle.org", "github.com", "release-assets.githubusercontent.com",
	},
	"maven":      {"repo.maven.apache.org", "repo1.maven.org"},
	"npm":        {"registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"},
	"nuget":      {"api.nuget.org"},
	"playwright": {"cdn.playwright.dev", "playwright.download.prss.microsoft.com", "storage.googleapis.com"},
	"pypi":       {"pypi.org", "files.pythonhosted.org"},
	"rubygems":   {"rubygems.org", "index.rubygems.org"},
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

// PresetHosts returns the hosts of Network's presets, which are for downloads only.
func (c *Config) PresetHosts() (hosts []string) {
	for _, entry := range c.Network {
		hosts = append(hosts, NetworkPresets[strings.ToLower(entry)]...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// OpenHosts returns the hosts that Network names itself, which may be sent anything.
func (c *Config) OpenHosts() []string {
	return slices.DeleteFunc(slices.Clone(c.Network), func(entry string) bool { return NetworkPresets[strings.ToLower(entry)] != nil })
}
