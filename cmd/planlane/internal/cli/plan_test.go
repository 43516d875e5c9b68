//go:build linux

package cli_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/testkit/fakemodel"
	"planlane/testkit/jailtest"
)

func TestANativePlannerWorksOnACopyInTheJail(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a server and a jail")
	}
	t.Parallel()
	jailtest.Require(t)
	home := t.TempDir()
	m := &machine{T: t, Provider: fakemodel.New(), dir: t.TempDir(), env: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), fakemodel.KeyEnv + "=" + fakemodel.Key}}
	server := httptest.NewServer(m.Provider)
	defer server.Close()
	for name, text := range fakemodel.Peer("omh") {
		name = filepath.Join(home, ".omh", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	}
	m.configure(fakemodel.Config(server.URL, "scripted-agent"), "omh="+filepath.Join(home, ".omh"))
	assert.Contains(t, m.sh("cat .github/planlane.yml; printf '.env\\n.omh/\\n' > .gitignore; echo private > .env; echo shop > cart.go"), `root: "~/.omh"`)
	assert.Contains(t, m.sh("planlane plan --explain"), "delegate (compatible): oh-my-hermes 1.2.3 has its pinned files, and its models are bound\n  planner: omh:ultrawork/ulw-plan on command\n")
	runs := func(script string) {
		m.Script(func(r fakemodel.Request) fakemodel.Reply {
			if r.Turn > 0 {
				return fakemodel.Reply{Text: "Done."}
			}
			return fakemodel.Reply{Shell: fakemodel.NativePlan("omh", twoLanes) + "\n" + script}
		})
	}

	runs("echo begun >> cart.go; echo begun >> " + m.dir + "/cart.go; cat .env " + m.dir + "/.env")
	assert.Contains(t, m.sh("! planlane plan Add coupons"), `wrote "cart.go", which is outside .omh/`)
	assert.Equal(t, "shop\ncart.go\n", m.sh("cat cart.go; ls"))
	assert.NotContains(t, m.Requests()[1].Results[0], "private")

	runs("")
	assert.Contains(t, m.sh("planlane plan Add coupons"), "Wrote .omh/plans/scripted.md, which git ignores")
	assert.Contains(t, m.sh("git add --force .omh && planlane check"), ": ready")
	assert.Contains(t, m.sh("echo >> .omh/plans/scripted.md; ! planlane check"), "[stale-input]")
	assert.Contains(t, m.sh("rm -r ~/.omh; ! planlane plan"), "planning is blocked (peer_missing)")
	assert.Contains(t, m.sh("! planlane plan --pin omh=~/.omh"), "Planlane never installs it")
}

// withScriptedModels returns a machine whose default branch selects the scripted models, with this program as their harness.
func withScriptedModels(t *testing.T, program string) *machine {
	m := &machine{T: t, Provider: fakemodel.New(), dir: t.TempDir(), env: []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), fakemodel.KeyEnv + "=" + fakemodel.Key}}
	server := httptest.NewServer(m.Provider)
	t.Cleanup(server.Close)
	require.NoError(t, os.Mkdir(filepath.Join(m.dir, ".github"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(m.dir, ".github/planlane.yml"), []byte(fakemodel.Config(server.URL, program)), 0o644))
	m.sh(trustConfig)
	return m
}

func TestLocalModelsSeeOnlyACopyOfTheRepository(t *testing.T) {
	t.Parallel()
	jailtest.Require(t)
	// As an installer leaves it: a link on PATH, to a folder that is not.
	m := withScriptedModels(t, "linked-agent")
	m.sh(`mkdir -p ~/.tools/bin ~/.tools/lib/node_modules/agent
		printf '#!/bin/sh\nexec scripted-agent\n' > ~/.tools/lib/node_modules/agent/main; chmod +x ~/.tools/lib/node_modules/agent/main
		ln -s ../lib/node_modules/agent/main ~/.tools/bin/linked-agent
		echo private | tee ~/notes > .env; echo .env > .gitignore; echo uncommitted > cart.go`)
	look := "cat cart.go .env " + m.sh("printf %s ~/notes")
	m.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.Turn == 0 {
			return fakemodel.Reply{Shell: look}
		}
		assert.Contains(t, r.Results[0], "uncommitted")
		assert.NotContains(t, r.Results[0], "private")
		if strings.Contains(r.Prompt, "Add coupons") && !strings.Contains(r.Prompt, "## The plan\n") {
			return fakemodel.Reply{Text: twoLanes}
		}
		return fakemodel.Reply{Text: `{"summary": "It is sound.", "findings": []}`}
	})
	assert.NotContains(t, m.sh("PATH=$PATH:~/.tools/bin; planlane plan Add coupons; planlane review"), "outside the jail")
}

func TestAPlannerThatIgnoresReadOnlyCannotChangeTheCheckout(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a server")
	}
	t.Parallel()
	m := withScriptedModels(t, "scripted-agent")
	m.sh("echo 'jail: none' >> .github/planlane.yml")
	m.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.Turn > 0 {
			return fakemodel.Reply{Text: twoLanes}
		}
		return fakemodel.Reply{Shell: "cat cart.go; echo begun >> cart.go; echo new > tax.go"}
	})
	m.sh(trustConfig + "; echo uncommitted > cart.go; planlane plan Add coupons")
	assert.Contains(t, m.Requests()[1].Results[0], "uncommitted")
	assert.Equal(t, "uncommitted\ncart.go\ndocs\n", m.sh("cat cart.go; ls"))
}
