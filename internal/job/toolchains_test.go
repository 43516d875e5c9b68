//go:build linux

package job_test

import (
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/internal/job"
)

// ecosystem is a project whose lane adds a dependency and a test that needs it.
type ecosystem struct {
	needs                               []string
	preset, host                        string
	project, setup, files, lane, verify string
	lands                               []string
}

var ecosystems = map[string]ecosystem{
	"Go": {
		needs: []string{"go", "version"}, preset: "go", host: goHost,
		project: `printf 'module shop\n\ngo 1.21\n' > go.mod; echo .cache > .gitignore`,
		setup:   "go mod download",
		files:   "go.mod, main.go",
		lane: `go get example.com/greeting@v1.0.0; cat > main.go <<'END'
package main
import "example.com/greeting"
func main() { if greeting.Word != "hello" { panic(greeting.Word) } }
END`,
		// `go test` would first compile much of the standard library.
		verify: "go run .",
		lands:  []string{"go.mod", "go.sum", "main.go"},
	},
	"Node": {
		needs: []string{"npm", "--version"}, preset: "npm", host: npmHost,
		project: `echo node_modules > .gitignore; echo '{"name": "shop", "scripts": {"test": "node --test"}}' > package.json
			echo '{"name": "shop", "lockfileVersion": 3, "packages": {"": {"name": "shop"}}}' > package-lock.json`,
		setup:  "npm ci",
		files:  "package.json, shop.test.js",
		lane:   `npm install greeting; echo "require('assert').equal(require('greeting').word, 'hello')" > shop.test.js`,
		verify: "npm test",
		lands:  []string{"package-lock.json", "package.json", "shop.test.js"},
	},
	"Python": {
		needs: []string{"python3", "-c", "import venv, ensurepip"}, preset: "pypi", host: pypiHost,
		project: "echo .venv > .gitignore; touch requirements.txt",
		setup:   "python3 -m venv --without-pip .venv && .venv/bin/python -m pip install -r requirements.txt",
		files:   "requirements.txt, test_shop.py",
		lane: `echo greeting==1.0.0 > requirements.txt; .venv/bin/python -m pip install -r requirements.txt; cat > test_shop.py <<'END'
import unittest, greeting
class Word(unittest.TestCase):
    def test(self): self.assertEqual(greeting.WORD, 'hello')
END`,
		verify: ".venv/bin/python -m unittest",
		lands:  []string{"requirements.txt", "test_shop.py"},
	},
}

func TestProjectsInstallTheirDependenciesAndTestInTheJail(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	certificate := serveRegistries(t)
	// These trust the test's certificate, and override any mirror that this machine is set up for.
	settings := map[string]string{
		"SSL_CERT_FILE": certificate, "GOPROXY": "https://" + goHost, "GOSUMDB": "off",
		// Each job compiles the standard library, and this is the quickest way.
		"GOFLAGS":           "-gcflags=all=-N",
		"npm_config_cafile": certificate, "npm_config_registry": "https://" + npmHost, "npm_config_fetch_retries": "0",
		"PIP_CERT": certificate, "PIP_CONFIG_FILE": "/dev/null", "PIP_RETRIES": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1",
	}
	for name, e := range ecosystems {
		t.Run(name, func(t *testing.T) {
			requireProgram(t, e.needs...)
			if e.preset == "pypi" {
				// Putting pip in an environment takes seconds, so all of them borrow one copy.
				shared := filepath.Join(filepath.Dir(certificate), "pip")
				require.NoError(t, exec.Command("python3", "-m", "venv", shared).Run())
				packages, _ := filepath.Glob(shared + "/lib/*/site-packages")
				settings["PYTHONPATH"] = packages[0]
			}
			config := jailed + "setup: ['" + e.setup + "']\n"
			p := newProject(t, config+"network: ["+e.preset+"]", step(1, e.files, e.verify), e.project)
			p.order.Budget.Seconds = 600
			maps.Copy(p.env, settings)
			p.env["PLANLANE_PASS_ENV"], p.env["PLANLANE_JAIL_READ"] = strings.Join(slices.Collect(maps.Keys(settings)), " "), filepath.Dir(certificate)
			p.modelRuns(e.lane)

			first, second := p.spec(job.Lane, 0), p.spec(job.Verify, 0)
			// The build cache goes from job to job, to compile Go's standard library only once.
			p.env["PLANLANE_PASS_ENV"] += " GOCACHE"
			p.env["GOCACHE"] = first.Dir + "/.cache"
			lane := p.run(first)
			p.shell(first.Dir, "test ! -d .cache || mv .cache "+second.Dir)
			p.env["GOCACHE"] = second.Dir + "/.cache"
			verify := p.run(second)
			p.env["GOCACHE"] = ""

			require.NoError(t, lane.err, lane.log)
			assert.Equal(t, e.lands, lane.paths())
			require.NoError(t, verify.err, verify.log)
			assert.NotContains(t, lane.log+verify.log, "refused a connection")

			// With the dependency landed and no preset, the set-up cannot fetch it.
			p.shell(lane.dir, "cp "+strings.Join(e.lands, " ")+" "+p.origin)
			p.commit("")
			p.configure(p.scriptedModels() + config)
			p.orderVerification()
			verify = p.verify()

			assert.Equal(t, ledger.Environment, verify.Lanes[0].Cause, verify.log)
			assert.Contains(t, verify.log, `The jail refused a connection to "`+e.host+`:443"`)
		})
	}
}
