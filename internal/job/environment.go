package job

import (
	"cmp"
	"fmt"
	"maps"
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

// caches say where package managers keep what they fetch. In the jail they name these folders of its own home.
// Those are the tools' defaults, but projects' commands read the variables too, as in $GOPATH/bin/tool.
var caches = map[string]string{
	"CARGO_HOME":       ".cargo",
	"GOCACHE":          ".cache/go-build",
	"GOPATH":           "go",
	"GRADLE_USER_HOME": ".gradle",
	"PIP_CACHE_DIR":    ".cache/pip",
	"PYTHONUSERBASE":   ".local",
	"UV_CACHE_DIR":     ".cache/uv",
	"npm_config_cache": ".npm",
}

// environment is built up from nothing, so that no token or key is in it.
type environment struct {
	home string
	// shared goes to harnesses as well as to commands.
	shared []string
}

func newEnvironment(j *job, home string, jailed bool) (environment, error) {
	getenv := j.Getenv
	hidden := maps.Clone(j.secrets)
	path := getenv("PATH")
	names := slices.Concat(inherited, strings.Fields(getenv(passVariable)))
	// Python's bytecode would litter the checkout.
	shared := []string{"CI=true", "PYTHONDONTWRITEBYTECODE=1"}
	for name, folder := range jail.Toolchains(getenv) {
		// The jail's home has a folder of its own for rustup.
		if name != "RUSTUP_HOME" || !jailed {
			shared = append(shared, name+"="+folder)
		}
	}
	if jailed {
		for _, bin := range []string{".local/bin", "go/bin", ".cargo/bin"} {
			path += string(filepath.ListSeparator) + filepath.Join(home, bin)
		}
		for name, folder := range caches {
			shared = append(shared, name+"="+filepath.Join(home, folder))
		}
	} else {
		names = slices.AppendSeq(names, maps.Keys(caches))
	}
	for _, token := range j.Config.RegistryTokens() {
		if jailed {
			shared = append(shared, token+"="+tokenStandIn)
		} else {
			// Nothing is there to add it, so it may be handed on by name.
			delete(hidden, token)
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
