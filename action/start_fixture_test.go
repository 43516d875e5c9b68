package action_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"planlane/action"
)

const (
	startToken    = "dummy-job-token"
	ownRepository = 1
)

// startUp is start.sh in a source tree of its own, with loopback servers for
// GitHub's API and for downloads. Each binary holds a word for where it came from.
type startUp struct {
	testing.TB
	source, temp string
	api, files   *httptest.Server
	env          []string
	requests     atomic.Int64

	served  sync.Map // path → []byte
	uploads []upload
}

// upload is an artifact, with what GitHub says of the run that made it.
type upload struct {
	name, path, event, commit, digest string
	repository                        int
	expired                           bool
}

func newStartUp(t testing.TB) *startUp {
	if testing.Short() {
		t.Skip("it starts servers")
	}
	for _, tool := range []string{"bash", "curl", "jq", "unzip"} {
		if _, err := exec.LookPath(tool); err != nil && os.Getenv("CI") == "" {
			t.Skipf("%s is not on PATH", tool)
		}
	}
	s := &startUp{TB: t, source: filepath.Join(t.TempDir(), "the action"), temp: t.TempDir()}
	script, err := os.ReadFile("start.sh")
	require.NoError(t, err)
	s.write("action/start.sh", string(script))
	// The real go command would take seconds with an empty cache. It runs in the test under act.
	tools := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(tools, "go"), []byte(`#!/bin/sh
[ "$1" = build ] || exit 0
[ ! -e broken.go ] || exit 1
while [ "$1" != -o ]; do shift; done
printf built > "$2"
`), 0o755))

	s.files = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if r.Header.Get("Authorization") != "" {
			t.Errorf("the token was sent to %s", r.URL)
		}
		content, found := s.served.Load(r.URL.Path)
		if !found {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(content.([]byte))
	}))
	s.api = httptest.NewServer(http.StripPrefix("/repos/o/r", s.routes()))
	t.Cleanup(s.files.Close)
	t.Cleanup(s.api.Close)
	s.env = []string{
		"PATH=" + tools + string(os.PathListSeparator) + os.Getenv("PATH"), "RUNNER_OS=Linux", "RUNNER_ARCH=X64", "RUNNER_TEMP=" + s.temp,
		"GITHUB_API_URL=" + s.api.URL, "GITHUB_REPOSITORY=o/r", "INPUT_TOKEN=" + startToken,
	}
	return s
}

// routes serves the four calls of the cache. An artifact and its run share their index as an id.
func (s *startUp) routes() http.Handler {
	type object = map[string]any
	mux := http.NewServeMux()
	reply := func(pattern string, body func(*http.Request) object) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { _ = json.NewEncoder(w).Encode(body(r)) })
	}
	reply("GET /actions/artifacts", func(r *http.Request) object {
		artifacts := []object{}
		for id, u := range s.uploads {
			if u.name == r.FormValue("name") {
				artifacts = append(artifacts, object{"id": id, "expired": u.expired, "digest": "sha256:" + u.digest,
					"workflow_run": object{"id": id, "repository_id": ownRepository, "head_repository_id": u.repository}})
			}
		}
		return object{"artifacts": artifacts}
	})
	reply("GET /actions/runs/{id}", func(r *http.Request) object {
		var id int
		_, _ = fmt.Sscan(r.PathValue("id"), &id)
		u := s.uploads[id]
		return object{"path": u.path, "event": u.event, "head_sha": u.commit, "head_branch": "main",
			"repository": object{"id": ownRepository}, "head_repository": object{"id": u.repository}}
	})
	mux.HandleFunc("GET /contents/{path...}", func(w http.ResponseWriter, r *http.Request) {
		blob, found := map[string]string{"": "reviewed", "merged": "reviewed", "edited": "other", "linked": "link"}[r.FormValue("ref")]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		// Asked for a link, GitHub answers with the file that it leads to. A folder's listing has the link itself.
		var body any = object{"sha": strings.Replace(blob, "link", "reviewed", 1)}
		if r.PathValue("path") == path.Dir(action.BuildWorkflowPath) {
			body = []object{{"path": action.BuildWorkflowPath, "sha": blob}, {"path": action.WorkWorkflowPath, "sha": "of " + r.FormValue("ref")}}
		}
		_ = json.NewEncoder(w).Encode(body)
	})
	mux.HandleFunc("GET /actions/artifacts/{id}/zip", func(w http.ResponseWriter, r *http.Request) {
		// Storage is another host, which older curls tell only by its name.
		http.Redirect(w, r, strings.Replace(s.files.URL, "127.0.0.1", "localhost", 1)+"/"+r.PathValue("id"), http.StatusFound)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if r.Header.Get("Authorization") != "Bearer "+startToken {
			http.Error(w, "Resource not accessible by integration", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func (s *startUp) write(name, content string) {
	name = filepath.Join(s.source, name)
	require.NoError(s, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(s, os.WriteFile(name, []byte(content), 0o644))
}

func (s *startUp) digest() string {
	output, err := exec.Command("bash", filepath.Join(s.source, "action/start.sh"), "digest").Output()
	require.NoError(s, err)
	return strings.TrimSpace(string(output))
}

// release publishes an archive of one file, and pins it in the source.
func (s *startUp) release(platform, name, program, content string) {
	archive := pack(s, name, program, content)
	s.served.Store("/"+name, archive)
	s.write("action/release.txt", fmt.Sprintf("source %s\n%s %x %s/%s\n", s.digest(), platform, sha256.Sum256(archive), s.files.URL, name))
}

// cache uploads a binary as the build workflow would, but for what change alters.
func (s *startUp) cache(content string, change func(*upload)) {
	archive := pack(s, "artifact.zip", "planlane", content)
	u := upload{
		name: "planlane-linux_amd64-" + s.digest(), path: action.BuildWorkflowPath, event: "push", commit: "merged",
		repository: ownRepository, digest: fmt.Sprintf("%x", sha256.Sum256(archive)),
	}
	if change != nil {
		change(&u)
	}
	s.served.Store(fmt.Sprint("/", len(s.uploads)), archive)
	s.uploads = append(s.uploads, u)
}

func pack(t testing.TB, name, program, content string) []byte {
	files := fstest.MapFS{program: {Data: []byte(content)}, "README.md": {}}
	var archive bytes.Buffer
	fill := func(w interface {
		AddFS(fs.FS) error
		Close() error
	}) {
		require.NoError(t, w.AddFS(files))
		require.NoError(t, w.Close())
	}
	if strings.HasSuffix(name, ".zip") {
		fill(zip.NewWriter(&archive))
		return archive.Bytes()
	}
	compressed := gzip.NewWriter(&archive)
	fill(tar.NewWriter(compressed))
	require.NoError(t, compressed.Close())
	return archive.Bytes()
}

// start returns the content of the binary that the script provided, or "" if it failed.
func (s *startUp) start(env ...string) (binary, log string) {
	outputs := filepath.Join(s.TempDir(), "outputs")
	script := exec.Command("bash", filepath.Join(s.source, "action/start.sh"))
	script.Env = append(append([]string{"GITHUB_OUTPUT=" + outputs}, s.env...), env...)
	printed, err := script.CombinedOutput()
	require.NotContains(s, string(printed), startToken)
	if err != nil {
		require.NoFileExists(s, outputs)
		return "", string(printed)
	}
	written, err := os.ReadFile(outputs)
	require.NoError(s, err)
	line, _, _ := strings.Cut(string(written), "\n")
	content, err := os.ReadFile(strings.TrimPrefix(line, "binary="))
	require.NoError(s, err)
	return string(content), string(printed)
}
