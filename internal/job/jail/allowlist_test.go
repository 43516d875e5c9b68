package jail

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"planlane/catalog/config"
)

func TestAllowlistMatchesWholeNamesAndPorts(t *testing.T) {
	cfg := config.Config{Network: []string{"NPM", "Files.Example.com", "*.cdn.example", "db.example:5432", "*.2.1"}}
	list := Allowlist(append(cfg.OpenHosts(), cfg.PresetHosts()...))

	for address, want := range map[string]bool{
		config.NetworkPresets["npm"][0] + ":443":  true,
		"files.example.com:80":                    true,
		"FILES.example.com.:443":                  true,
		"a.b.cdn.example:443":                     true,
		"db.example:5432":                         true,
		config.NetworkPresets["pypi"][0] + ":443": false,
		"files.example.com:22":                    false,
		"files.example.com:":                      false,
		"x.files.example.com:443":                 false,
		"files.example.com.evil.test:80":          false,
		"cdn.example:443":                         false,
		"evilcdn.example:443":                     false,
		"[::1%.cdn.example]:443":                  false,
		"192.0.2.1:443":                           false,
		"db.example:443":                          false,
	} {
		assert.Equal(t, want, list.Allows(address), address)
	}
}

func TestTheConfigRefusesWhatIsNeitherHostNorPreset(t *testing.T) {
	for _, entry := range []string{"", "*", "pip", "*.com", "*.0.1", "https://example.com", "example.com/path", "example.com:0", "example.com:70000"} {
		_, err := config.Load(fmt.Appendf(nil, "network: [%q]", entry), nil)
		assert.ErrorContains(t, err, "or use one of: crates, github, go,", entry)
	}
}

func FuzzAllowlist(f *testing.F) {
	f.Add("*.example.com:8443", "a.example.com", "8443")
	f.Add("example.com", "EXAMPLE.com.", "443")
	f.Fuzz(func(t *testing.T, entry, host, port string) {
		if !(Allowlist{entry}).Allows(net.JoinHostPort(host, port)) {
			return
		}
		name, listedPort, _ := strings.Cut(strings.ToLower(entry), ":")
		assert.Contains(t, strings.ToLower(host), strings.TrimPrefix(name, "*"))
		assert.Contains(t, []string{listedPort, "80", "443"}, port)
	})
}
