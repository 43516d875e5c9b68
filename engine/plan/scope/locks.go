package scope

import "path"

// ecosystem is the lock files that change with a manifest.
type ecosystem struct {
	locks []Pattern
	// workspaces is set if many manifests can share a lock file further up.
	workspaces bool
}

// manifests is keyed by folded file name.
var manifests = map[string]ecosystem{
	"package.json": {workspaces: true, locks: []Pattern{
		"package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb",
	}},
	"deno.json":      {workspaces: true, locks: []Pattern{"deno.lock"}},
	"deno.jsonc":     {workspaces: true, locks: []Pattern{"deno.lock"}},
	"cargo.toml":     {workspaces: true, locks: []Pattern{"cargo.lock"}},
	"pyproject.toml": {workspaces: true, locks: []Pattern{"uv.lock", "poetry.lock", "pdm.lock"}},
	"mix.exs":        {workspaces: true, locks: []Pattern{"mix.lock"}},
	"pubspec.yaml":   {workspaces: true, locks: []Pattern{"pubspec.lock"}},
	"go.mod":         {locks: []Pattern{"go.sum"}},
	"go.work":        {locks: []Pattern{"go.work.sum"}},
	"pipfile":        {locks: []Pattern{"pipfile.lock"}},
	"gemfile":        {locks: []Pattern{"gemfile.lock"}},
	"composer.json":  {locks: []Pattern{"composer.lock"}},
	"podfile":        {locks: []Pattern{"podfile.lock"}},
	"package.swift":  {locks: []Pattern{"package.resolved"}},
	"flake.nix":      {locks: []Pattern{"flake.lock"}},
}

// Locks returns the lock files that a change to p may bring with it: those
// beside a manifest and, if none of them exists, its workspace's.
func (l *Layout) Locks(p Pattern) []Pattern {
	kind := manifests[path.Base(string(p))]
	var locks []Pattern
	found := false
	for _, name := range kind.locks {
		lock := p.parent().join(name)
		locks = append(locks, lock)
		found = found || l.files[lock]
	}
	for dir := p.parent(); kind.workspaces && !found && dir != ""; {
		dir = dir.parent()
		l.links.spent.spend(len(kind.locks) * (1 + len(dir)/128))
		for _, name := range kind.locks {
			if lock := dir.join(name); l.files[lock] {
				locks = append(locks, lock)
				found = true
			}
		}
	}
	return locks
}
