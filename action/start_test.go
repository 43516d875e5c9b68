package action_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStartUpPrefersTheReleaseThenTheCacheThenABuild(t *testing.T) {
	release := func(s *startUp) { s.release("linux_amd64", "planlane.tar.gz", "planlane", "released") }
	for name, c := range map[string]struct {
		arrange     func(*startUp)
		binary, log string
		requests    int64
	}{
		"a release":   {func(s *startUp) { release(s); s.cache("cached", nil) }, "released", "comes from its release", 1},
		"a cache":     {func(s *startUp) { s.cache("cached", nil) }, "cached", "comes from the cache", 6},
		"only source": {func(*startUp) {}, "built", "comes from a build", 1},
		"a release that is out of reach": {func(s *startUp) {
			release(s)
			s.served.Clear()
			s.cache("cached", nil)
		}, "cached", "::warning::Planlane's release could not be downloaded", 7},
		"a release for another platform": {func(s *startUp) { s.release("linux_arm64", "a.tar.gz", "planlane", "released") }, "built", "", 1},
		"source patched after both were made": {func(s *startUp) {
			release(s)
			s.cache("cached", nil)
			s.write("engine/patch.go", "package engine")
		}, "built", "The source has changed since its release", 1},
		"a cache that the job may not read": {func(s *startUp) {
			s.cache("cached", nil)
			s.env = append(s.env, "INPUT_TOKEN=dummy-without-permissions")
		}, "built", "It needs the permissions", 1},
		"no token, as in the build workflow": {func(s *startUp) { s.cache("cached", nil); s.env = append(s.env, "INPUT_TOKEN=") }, "built", "", 0},
		"an expired cache":                   {func(s *startUp) { s.cache("cached", func(u *upload) { u.expired = true }) }, "built", "", 1},
		"a cache whose storage fails":        {func(s *startUp) { s.cache("cached", nil); s.served.Clear() }, "built", "", 6},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStartUp(t)
			c.arrange(s)

			binary, log := s.start()
			again, secondLog := s.start()

			assert.Equal(t, c.binary, binary, log)
			assert.Contains(t, log, c.log)
			assert.Equal(t, c.binary, again)
			assert.Empty(t, secondLog, "a second use in one job has nothing to do")
			assert.Equal(t, c.requests, s.requests.Load())
		})
	}
}

func TestStartUpPicksTheRunnersPlatform(t *testing.T) {
	for _, c := range []struct{ system, processor, platform, archive, program string }{
		{"Linux", "ARM64", "linux_arm64", "a.tar.gz", "planlane"},
		{"macOS", "ARM64", "darwin_arm64", "a.tar.gz", "planlane"},
		{"Windows", "X64", "windows_amd64", "a.zip", "planlane.exe"},
	} {
		s := newStartUp(t)
		s.release(c.platform, c.archive, c.program, "released")

		binary, log := s.start("RUNNER_OS="+c.system, "RUNNER_ARCH="+c.processor)

		assert.Equal(t, "released", binary, log)
	}
}

func TestStartUpRunsNoArtifactThatABranchCouldHaveMade(t *testing.T) {
	for name, change := range map[string]func(*upload){
		"a lane job's":                 func(u *upload) { u.path, u.event = ".github/workflows/planlane-work.yml", "workflow_dispatch" },
		"another workflow's":           func(u *upload) { u.path = ".github/workflows/ci.yml" },
		"a pull request's":             func(u *upload) { u.event = "pull_request" },
		"a fork's":                     func(u *upload) { u.repository = ownRepository + 1 },
		"an edited build workflow's":   func(u *upload) { u.commit = "edited" },
		"a linked build workflow's":    func(u *upload) { u.commit = "linked" },
		"one whose commit is not read": func(u *upload) { u.commit = "gone" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			alone, newer := newStartUp(t), newStartUp(t)
			alone.cache("planted", change)
			newer.cache("cached", nil)
			newer.cache("planted", change)

			binary, log := alone.start()
			assert.Equal(t, "built", binary, log)
			binary, log = newer.start()
			assert.Equal(t, "cached", binary, log)
		})
	}
}

func TestStartUpFailsClosed(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*startUp)
		log     string
	}{
		"a replaced release": {func(s *startUp) {
			s.release("linux_amd64", "a.tar.gz", "planlane", "released")
			s.served.Store("/a.tar.gz", pack(s, "a.tar.gz", "planlane", "planted"))
			s.cache("cached", nil)
		}, "so it was not run"},
		"a replaced artifact": {func(s *startUp) {
			s.cache("cached", nil)
			s.served.Store("/0", pack(s, "a.zip", "planlane", "planted"))
		}, "so it was not run"},
		"a release with no binary":   {func(s *startUp) { s.release("linux_amd64", "a.tar.gz", "other", "") }, "holds no planlane"},
		"source that does not build": {func(s *startUp) { s.write("broken.go", "") }, "::error::Planlane's source did not build"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStartUp(t)
			c.arrange(s)
			// A failure must leave nothing that a later step would take for the binary.
			for range 2 {
				binary, log := s.start()
				assert.Empty(t, binary)
				assert.Contains(t, log, c.log)
			}
		})
	}
}

func TestTheSourcesDigestLeavesOutWhatNoBuildReads(t *testing.T) {
	s := newStartUp(t)
	before := s.digest()
	for _, name := range []string{".git/HEAD", "engine/testdata/plan.md", "engine/decide_test.go", "tools/node_modules/a.js", "testkit/sandbox/main.go", "action/release.txt"} {
		s.write(name, "text")
	}
	assert.Equal(t, before, s.digest())
	s.write("action/templates/a name with spaces.tmpl", "text")
	assert.NotEqual(t, before, s.digest())
}

// BenchmarkStartUp fetches a real program's worth of bytes over loopback.
func BenchmarkStartUp(b *testing.B) {
	self, err := os.Executable()
	require.NoError(b, err)
	program, err := os.ReadFile(self)
	require.NoError(b, err)
	for name, publish := range map[string]func(*startUp){
		"release": func(s *startUp) { s.release("linux_amd64", "a.tar.gz", "planlane", string(program)) },
		"cache":   func(s *startUp) { s.cache(string(program), nil) },
	} {
		b.Run(name, func(b *testing.B) {
			s := newStartUp(b)
			publish(s)
			for b.Loop() {
				binary, log := s.start("RUNNER_TEMP=" + b.TempDir())
				require.Equal(b, len(program), len(binary), log)
			}
			b.ReportMetric(float64(len(program))/1e6, "MB")
		})
	}
}
