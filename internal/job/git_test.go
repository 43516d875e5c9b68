//go:build linux

package job_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/internal/job"
)

const gitAsWriter = "git -c user.name=writer -c user.email=writer@example.com -c protocol.file.allow=always"

func TestGitInTheJailHasTagsABranchTheDefaultBranchAndAName(t *testing.T) {
	t.Parallel()
	const verify = `git describe | grep ^v1.0.0-2- && test "$(git diff --name-only origin/main... | xargs)" = "a on-branch"`
	p := newProject(t, jailed, oneLane("a", verify), "")
	p.shell(p.origin, gitAsWriter+" tag -m release v1.0.0; git checkout -qb trunk")
	p.defaultHead = p.commit("touch on-main")
	p.shell(p.origin, "git checkout -q -")
	p.commit("touch on-branch")
	p.modelRuns("touch a; git branch --show-current; git ls-tree --name-only main; git init -q /tmp/own; git -C /tmp/own commit -m made --allow-empty")

	for _, kind := range []job.Kind{job.Lane, job.Verify} {
		spec := p.spec(kind, 0)
		spec.Remote.DefaultBranch = "main"
		done := p.run(spec)
		require.NoError(t, done.err, done.log)
	}

	for _, want := range []string{"planlane-work", "on-main", "root-commit"} {
		assert.Contains(t, p.modelSaw(), want)
	}
}

func TestSubmodulesWorkInTheJail(t *testing.T) {
	t.Parallel()
	inner, outer := t.TempDir(), t.TempDir()
	const verify = `test -f a -a -f lib/inner/code && test -z "$(git status --porcelain)" && git -C lib/inner log --format=%s | grep innermost`
	p := newProject(t, jailed, oneLane("a", verify), `
		(cd `+inner+`; git init -q; touch code; git add .; `+gitAsWriter+` commit -qm innermost)
		(cd `+outer+`; git init -q; `+gitAsWriter+` submodule -q add `+inner+` inner; `+gitAsWriter+` commit -qm outer)
		`+gitAsWriter+` submodule -q add `+outer+` lib`)
	p.modelRuns("touch a; git status --short; git -C lib config --list")

	for _, kind := range []job.Kind{job.Lane, job.Verify} {
		spec := p.spec(kind, 0)
		p.shell(spec.Dir, gitAsWriter+" submodule -q update --init --recursive; git -C lib config http.extraheader stored-credential")
		done := p.run(spec)
		require.NoError(t, done.err, done.log)
	}

	assert.Contains(t, p.modelSaw(), "?? a")
	assert.NotContains(t, p.modelSaw(), "stored-credential")
}
