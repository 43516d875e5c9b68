//go:build linux

package job_test

import (
	"maps"
	"net/http"
	"os"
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
	// needs is a command that shows the tool to be there. A project with none is left to .ci/toolchains.
	needs                        []string
	preset, host                 string
	project, setup, lane, verify string
	lands                        []string
}

const (
	nodeProject = `printf '%s\n' node_modules .yarn '.pnp.*' > .gitignore
		echo '{"name": "shop", "scripts": {"test": "node --test"}, "dependencies": {"base": "1.0.0"}}' > package.json`
	nodeTest = `; echo "require('assert').equal(require('greeting').word, require('base').word)" > shop.test.js`

	pythonProject = `echo .venv > .gitignore
		printf '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["base"]\n[tool.poetry]\npackage-mode = false\n' > pyproject.toml`
	pythonTest = `; cat > test_shop.py <<'END'
import unittest, greeting
class Word(unittest.TestCase):
    def test(self): self.assertEqual(greeting.WORD, 'hello')
END`

	// The dependency that a Java project gains is Apache Commons IO.
	javaTest = `; mkdir -p src/test/java; cat > src/test/java/ShopTest.java <<'END'
public class ShopTest {
    @org.junit.Test public void word() { org.junit.Assert.assertEquals("hello", org.apache.commons.io.FilenameUtils.getBaseName("hello.txt")); }
}
END`
	mavenProject = `echo target > .gitignore
		plugin() { echo "<plugin><artifactId>maven-$1-plugin</artifactId><version>$(ls -v ` + debianMaven + `/org/apache/maven/plugins/maven-$1-plugin | tail -1)</version></plugin>"; }
		cat > pom.xml <<END
<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<build><plugins>$(plugin resources; plugin compiler; plugin surefire)</plugins></build>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
</dependencies></project>
END`
	debianMaven = "/usr/share/maven-repo"

	browserTest = `; cat > shop.test.js <<'END'
require('node:test')('a click shows the word', async t => {
  const server = require('http').createServer((_, reply) => reply.end('<!DOCTYPE html><button onclick="this.textContent = \'hello\'">?</button>')).listen(0)
  t.after(() => server.close())
  const browser = await require('playwright-core').chromium.launch({executablePath: '/usr/bin/chromium'})
  t.after(() => browser.close())
  const page = await browser.newPage()
  await page.goto('http://localhost:' + server.address().port)
  await page.click('button')
  require('assert').equal(await page.textContent('button'), 'hello')
})
END`
)

var ecosystems = map[string]ecosystem{
	"Go": {
		needs: []string{"go", "version"}, preset: "go", host: goHost,
		project: `printf 'module shop\n\ngo 1.21\n' > go.mod; echo .cache > .gitignore`,
		setup:   "go mod download",
		lane: `go get example.com/greeting@v1.0.0; cat > main.go <<'END'
package main
import "example.com/greeting"
func main() { if greeting.Word != "hello" { panic(greeting.Word) } }
END`,
		// `go test` would first compile much of the standard library.
		verify: "go run .",
		lands:  []string{"go.mod", "go.sum", "main.go"},
	},
	"npm": {
		needs: []string{"npm", "--version"}, preset: "npm", host: npmHost,
		project: nodeProject, setup: "npm install", lane: "npm install greeting" + nodeTest, verify: "npm test",
		lands: []string{"package-lock.json", "package.json", "shop.test.js"},
	},
	"pip": {
		needs: []string{"python3", "-c", "import venv, ensurepip"}, preset: "pypi", host: pypiHost,
		project: "echo .venv > .gitignore; touch requirements.txt",
		setup:   "python3 -m venv --without-pip .venv && .venv/bin/python -m pip install -r requirements.txt",
		lane:    "echo greeting==1.0.0 > requirements.txt; .venv/bin/python -m pip install -r requirements.txt" + pythonTest,
		verify:  ".venv/bin/python -m unittest",
		lands:   []string{"requirements.txt", "test_shop.py"},
	},
	// In a sub-folder, pnpm would put its store at the root of the checkout.
	"pnpm": {
		preset: "npm", project: "mkdir web; cd web; " + nodeProject + "; cd ..",
		setup: "cd web && pnpm install", lane: "cd web; pnpm add greeting" + nodeTest, verify: "cd web && pnpm test",
		lands: []string{"web/package.json", "web/pnpm-lock.yaml", "web/shop.test.js"},
	},
	"Yarn": {
		preset: "npm", project: nodeProject + "; touch yarn.lock",
		setup: "yarn install --no-immutable", lane: "yarn add greeting" + nodeTest, verify: "yarn test",
		lands: []string{"package.json", "shop.test.js", "yarn.lock"},
	},
	"browser": {
		preset: "npm", project: nodeProject, setup: "npm install", lane: "npm install playwright-core" + browserTest, verify: "npm test",
		lands: []string{"package-lock.json", "package.json", "shop.test.js"},
	},
	"uv": {
		preset: "pypi", project: pythonProject, setup: "uv sync", lane: "uv add greeting" + pythonTest, verify: "uv run python -m unittest",
		lands: []string{"pyproject.toml", "test_shop.py", "uv.lock"},
	},
	"Poetry": {
		preset: "pypi", project: pythonProject, setup: "poetry install", lane: "poetry add greeting" + pythonTest, verify: "poetry run python -m unittest",
		lands: []string{"poetry.lock", "pyproject.toml", "test_shop.py"},
	},
	"Cargo": {
		preset: "crates",
		project: `echo target > .gitignore; mkdir src; touch src/lib.rs
			printf '[package]\nname = "shop"\nedition = "2021"\n\n[dependencies]\nbase = "1"\n' > Cargo.toml`,
		setup:  "cargo fetch",
		lane:   `cargo add greeting; echo '#[test] fn word() { assert_eq!(greeting::WORD, base::WORD) }' > src/lib.rs`,
		verify: "cargo test",
		lands:  []string{"Cargo.lock", "Cargo.toml", "src/lib.rs"},
	},
	"Maven": {
		preset: "maven", project: mavenProject, setup: "mvn --batch-mode --quiet validate",
		lane:   `sed -i 's|^</dependencies>|<dependency><groupId>commons-io</groupId><artifactId>commons-io</artifactId><version>debian</version></dependency>&|' pom.xml` + javaTest,
		verify: "mvn --batch-mode --quiet -DfailIfNoTests test",
		lands:  []string{"pom.xml", "src/test/java/ShopTest.java"},
	},
	"Gradle": {
		preset: "gradle",
		project: `printf '%s\n' build .gradle > .gitignore; echo 'rootProject.name = "shop"' > settings.gradle
			echo 'plugins { id "java" }; repositories { mavenCentral() }; dependencies { testImplementation "junit:junit:4.x" }' > build.gradle`,
		setup:  "true",
		lane:   `echo 'dependencies { testImplementation "commons-io:commons-io:debian" }' >> build.gradle` + javaTest,
		verify: "gradle test && grep -r 'testcase name=.word' build/test-results",
		lands:  []string{"build.gradle", "src/test/java/ShopTest.java"},
	},
}

func TestProjectsInstallTheirDependenciesAndTestInTheJail(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	registries := serveRegistries(t)
	registries.mux.Handle("GET "+mavenHost+"/maven2/", http.StripPrefix("/maven2", http.FileServer(http.Dir(debianMaven))))
	// These override any mirror that this machine is set up for, and save time.
	settings := map[string]string{
		"GOPROXY": "https://" + goHost, "GOSUMDB": "off", "GOFLAGS": "-gcflags=all=-N",
		"npm_config_registry": "https://" + npmHost, "npm_config_fetch_retries": "0",
		"PIP_CONFIG_FILE": "/dev/null", "PIP_RETRIES": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1",
	}
	for name, e := range ecosystems {
		t.Run(name, func(t *testing.T) {
			if e.needs == nil {
				requireToolchains(t)
			} else {
				requireProgram(t, e.needs...)
			}
			config := jailed + "setup: ['" + e.setup + "']\n"
			p := newProject(t, config+"network: ["+e.preset+"]", oneLane("**", e.verify), e.project)
			p.order.Budget.Seconds = 600
			maps.Copy(p.env, settings)
			p.env["PLANLANE_PASS_ENV"] = strings.Join(slices.Collect(maps.Keys(settings)), " ")
			p.env["SSL_CERT_FILE"] = registries.certificate
			p.modelRuns(e.lane)

			first, second := p.spec(job.Lane, 0), p.spec(job.Verify, 0)
			switch name {
			case "pip":
				p.borrowPip()
			case "browser":
				registries.addInstalled(filepath.Join(requireToolchains(t), "npm/node_modules/playwright-core"))
			case "Cargo":
				p.env["HOME"] = os.Getenv("HOME")
			}
			// The build cache goes from job to job, to compile Go's standard library only once.
			p.env["PLANLANE_PASS_ENV"] += " GOCACHE"
			p.env["GOCACHE"] = first.Dir + "/.cache"
			lane := p.run(first)
			require.NoError(t, lane.err, lane.log)
			p.shell(first.Dir, "test ! -d .cache || mv .cache "+second.Dir)
			p.env["GOCACHE"] = second.Dir + "/.cache"
			verify := p.run(second)
			p.env["GOCACHE"] = ""

			assert.Equal(t, e.lands, lane.paths())
			assert.Len(t, p.prompts(), 1, lane.log)
			require.NoError(t, verify.err, verify.log)
			// Chromium asks for its own updates at every start, and does without them.
			if name != "browser" {
				assert.NotContains(t, lane.log+verify.log, "The jail refused")
			}
			if e.host == "" {
				return
			}

			// With the dependency landed and no preset, the set-up cannot fetch it.
			p.shell(lane.dir, "cp "+strings.Join(e.lands, " ")+" "+p.origin)
			p.commit("")
			p.configure(p.scriptedModels() + config)
			p.orderVerification()
			verify = p.verify()

			assert.Equal(t, ledger.Environment, verify.Lanes[0].Cause, verify.log)
			assert.Contains(t, verify.Lanes[0].Problem, `refused a connection to "`+e.host+`:443". If the work needs it, add "`+e.preset+`"`)
		})
	}
}

// borrowPip has all environments share one copy, since putting pip in one takes seconds.
func (p *project) borrowPip() {
	shared := p.TempDir()
	require.NoError(p, exec.Command("python3", "-m", "venv", shared).Run())
	packages, _ := filepath.Glob(shared + "/lib/*/site-packages")
	p.env["PYTHONPATH"], p.env["PLANLANE_JAIL_READ"] = packages[0], shared
	p.env["PLANLANE_PASS_ENV"] += " PYTHONPATH"
}

// addInstalled serves the npm package that is installed in a folder.
func (s packageServer) addInstalled(folder string) {
	version, err := exec.Command("node", "--print", "require('"+folder+"/package.json').version").Output()
	require.NoError(s, err)
	tarball, err := exec.Command("tar", "--create", "--gzip", "--directory", filepath.Dir(folder), filepath.Base(folder)).Output()
	require.NoError(s, err)
	s.addNPM(npmHost, filepath.Base(folder), strings.TrimSpace(string(version)), tarball)
}
