package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine/escape"
	"planlane/engine/planning"
	"planlane/internal/agent/planner/native"
	"planlane/internal/job/jail"
	"planlane/internal/worktree"
)

func localHost(root string, cfg *config.Config) native.Host {
	host := native.Host{Dir: root, Getenv: os.Getenv}
	if cfg.Jail != config.JailNone {
		host.Unconfined = jail.Obstacle()
	}
	return host
}

func explainRoute(repository *worktree.Worktree, cfg *config.Config, assignment planning.Assignment, options planOptions) (err error) {
	route := native.Resolve(cfg, localHost(repository.Root, cfg), assignment)
	if options.format == "json" {
		err = checks.WriteObject(options.out, struct {
			SchemaVersion int `json:"schema_version"`
			native.Route
		}{1, route})
	} else {
		_, err = fmt.Fprint(options.out, escape.Plain(routeText(route)))
	}
	if err == nil && route.Decision == native.Blocked {
		return errFailed
	}
	return err
}

func routeText(route native.Route) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s (%s): %s\n", route.Decision, route.Reason, route.Detail)
	if target := route.Target; target != nil {
		fmt.Fprintf(&b, "  planner: %s:%s on %s\n", target.Ecosystem, target.Selector, target.Host)
	}
	for _, passed := range route.NotAdmitted {
		fmt.Fprintf(&b, "  not %s (%s): %s\n", passed.Ecosystem, passed.Reason, passed.Detail)
	}
	for _, slot := range route.Bindings.Effective {
		fmt.Fprintf(&b, "  %s: %s (%s), from classes.%s\n", slot.Slot, slot.Model, slot.ModelID, slot.Class)
	}
	return b.String()
}

func printPin(options planOptions) error {
	name, root, _ := strings.Cut(options.pin, "=")
	ecosystem := config.Ecosystem(name)
	if !slices.Contains(config.Ecosystems, ecosystem) || root == "" {
		return fmt.Errorf("--pin cannot be %q\n  write omo=FOLDER or omh=FOLDER, such as omh=~/.omh", options.pin)
	}
	if !strings.HasPrefix(root, "~/") {
		absolute, err := filepath.Abs(root)
		if err != nil {
			return err
		}
		root = absolute
		// The same config then serves a runner, whose home is another.
		if rest, err := filepath.Rel(os.Getenv("HOME"), root); err == nil && filepath.IsLocal(rest) {
			root = "~/" + filepath.ToSlash(rest)
		}
	}
	peer, err := native.Pin(native.Host{Getenv: os.Getenv}, ecosystem, root)
	if err != nil {
		return err
	}
	var b strings.Builder
	fmt.Fprintf(&b, "peers:\n  %s:\n    root: %q\n    version: %q\n    files:\n", ecosystem, peer.Root, peer.Version)
	for _, file := range slices.Sorted(maps.Keys(peer.Files)) {
		fmt.Fprintf(&b, "      %q: %q\n", file, peer.Files[file])
	}
	_, err = fmt.Fprint(options.out, b.String())
	return err
}
