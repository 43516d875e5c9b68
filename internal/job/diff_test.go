//go:build linux

package job_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/testkit/fakemodel"
)

func TestALaneShowsItsOwnDiffHoweverItEnds(t *testing.T) {
	t.Parallel()
	const edit = "printf 'one\\nthree\\n' > a.txt; "
	a := ledger.FileDiff{Path: "a.txt", Added: 1, Removed: 1}
	for name, c := range map[string]struct {
		shell   string
		account fakemodel.Account
		cause   ledger.Cause
		files   []ledger.FileDiff
		starts  string
		cut     bool
	}{
		"held": {
			shell: edit + "seq 5000 > 'z é.txt'; printf '\\0' > zero", cause: ledger.Held, cut: true, starts: "diff --git a/z é.txt",
			files: []ledger.FileDiff{{Path: "z é.txt", Added: 5000}, {Path: "zero", Binary: true}, a},
		},
		"asking":        {shell: edit, account: fakemodel.Account{Question: "Why?"}, cause: ledger.Asked, files: []ledger.FileDiff{a}, starts: "diff --git a/a.txt"},
		"with a secret": {shell: "echo " + jobToken + " > a.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, unconfined+listed, oneLane("a.txt", "grep three a.txt"), "printf 'one\\ntwo\\n' > a.txt; echo '* -diff' > .gitattributes")
			p.provider.Script(func(r fakemodel.Request) fakemodel.Reply {
				switch {
				case r.IsProbe():
					return fakemodel.Default(r)
				case r.Turn == 0:
					return fakemodel.Reply{Shell: c.shell}
				}
				return c.account.Reply()
			})
			lane := p.lane(0).Lanes[0]
			require.NotEmpty(t, lane.Problem)
			require.Equal(t, c.cause, lane.Cause, lane.Problem)
			if c.files == nil {
				assert.Nil(t, lane.Diff)
				return
			}
			assert.Equal(t, c.files, lane.Diff.Files)
			assert.True(t, strings.HasPrefix(lane.Diff.Patch, c.starts), lane.Diff.Patch)
			assert.Equal(t, c.cut, lane.Diff.Cut)
			assert.Equal(t, !c.cut, strings.HasSuffix(lane.Diff.Patch, " one\n-two\n+three\n"))
		})
	}
}

func TestALaneThatSharesAJobShowsOnlyWhatItAdded(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, "# Plan\n\n"+step(1, "a.txt", "test -s a.txt")+step(2, "a.txt", "test -f a.txt"), "")
	p.wave.Jobs = [][]string{{"1", "2"}}
	o := p.lane(0)
	require.NoError(t, o.err)
	assert.Contains(t, o.Lanes[0].Diff.Patch, "@@ -0,0 +1 @@\n+scripted edit\n")
	assert.Contains(t, o.Lanes[1].Diff.Patch, "@@ -1 +1,2 @@\n scripted edit\n+scripted edit\n")
}
