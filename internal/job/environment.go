package job

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"planlane/internal/job/jail"
)

// passVariable names the variable that lists, apart by spaces, more variables to hand on.
const passVariable = "PLANLANE_PASS_ENV"

// inherited are the job's variables that its programs get. None holds a credential.
var inherited = []string{
	"GOFLAGS", "GOTOOLCHAIN", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "RUSTUP_TOOLCHAIN", "TZ",
}

// caches are where package managers keep what they fetch, below the jail's
// home. A harness has a home of its own, and finds what `setup:` installed by these.
var caches = [][2]string{
	{"CARGO_HOME", ".cargo"},
	{"GOCACHE", ".cache/go-build"},
	{"GOPATH", "go"},
	{"GRADLE_USER_HOME", ".gradle"},
	{"PIP_CACHE_DIR", ".cache/pip"},
	{"PYTHONUSERBASE", ".local"},
	{"UV_CACHE_DIR", ".cache/uv"},
	{"npm_config_cache", ".npm"},
}

// environment is built up from nothing, so that no token or key is in it.
type environment struct {
	home string
	// shared goes to harnesses as well as to commands.
	shared []string
}

func newEnvironment(getenv func(string) string, hidden secrets, home string, jailed bool) (environment, error) {
	path := getenv("PATH")
	names := slices.Concat(inherited, strings.Fields(getenv(passVariable)))
	// Python's bytecode would litter the checkout.
	shared := append(jail.Toolchains(getenv), "CI=true", "PYTHONDONTWRITEBYTECODE=1")
	for _, cache := range caches {
		if jailed {
			shared = append(shared, cache[0]+"="+filepath.Join(home, cache[1]))
		} else {
			names = append(names, cache[0])
		}
	}
	if jailed {
		for _, bin := range []string{".local/bin", "go/bin", ".cargo/bin"} {
			path += string(filepath.ListSeparator) + filepath.Join(home, bin)
		}
	}

	for _, name := range names {
		value := getenv(name)
		if secret := hidden.heldBy([]byte(value)); secret != "" {
			return environment{}, fmt.Errorf("%s holds the value of %s, which untrusted code must not get; take it out of %s", name, secret, passVariable)
		}
		if value != "" {
			shared = slices.DeleteFunc(shared, func(set string) bool { return strings.HasPrefix(set, name+"=") })
			shared = append(shared, name+"="+value)
		}
	}
	return environment{home: cmp.Or(home, "/"), shared: append(shared, "PATH="+path)}, nil
}
