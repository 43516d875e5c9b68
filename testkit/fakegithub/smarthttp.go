package fakegithub

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	gitPath     = "/" + Repo + ".git"
	pushService = "git-receive-pack"
)

func (g *GitHub) gitRequestPath(r *http.Request) (string, bool) {
	rest, found := strings.CutPrefix(r.URL.Path, gitPath+"/")
	return "/" + rest, found && g.options.Dir != ""
}

// serveGit runs git's own backend. Anyone may fetch, and writers may push.
func (g *GitHub) serveGit(w http.ResponseWriter, r *http.Request, rest string) {
	// CGI takes no chunked body.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r = r.Clone(r.Context())
	r.Body, r.ContentLength, r.TransferEncoding, r.URL.Path = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil, rest
	backend := &cgi.Handler{
		Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Dir: g.options.Dir,
		Env: []string{"GIT_PROJECT_ROOT=" + g.options.Dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1"},
	}
	reply := httptest.NewRecorder()
	if rest == "/"+pushService || r.URL.Query().Get("service") == pushService {
		g.receivePush(backend, reply, r)
	} else {
		g.git.refFiles.RLock()
		backend.ServeHTTP(reply, r)
		g.git.refFiles.RUnlock()
	}
	send(w, reply.Code, reply.Header(), reply.Body.Bytes())
}

func (g *GitHub) receivePush(backend *cgi.Handler, w *httptest.ResponseRecorder, r *http.Request) {
	defer g.lock()()
	who, err := g.authenticate(r)
	if err != nil || who.login == "" {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		return
	} else if g.authorize(who, writes("contents", "write")) != nil {
		http.Error(w, "Write access to repository not granted.", http.StatusForbidden)
		return
	}
	backend.ServeHTTP(w, r)

	onDisk := map[string]plumbing.Hash{}
	for name := range g.git.refs {
		onDisk[name] = plumbing.ZeroHash
	}
	check(must(g.git.storer.IterReferences()).ForEach(func(ref *plumbing.Reference) error {
		if ref.Type() == plumbing.HashReference {
			onDisk[ref.Name().String()] = ref.Hash()
		}
		return nil
	}))
	maps.DeleteFunc(onDisk, func(name string, hash plumbing.Hash) bool { return g.git.refs[name] == hash })
	names := slices.Sorted(maps.Keys(onDisk))
	for _, name := range names {
		// The rules need the pushed commits, so a push is taken in first and undone if it breaks one.
		if err := g.mayMoveTo(who.login, name, onDisk[name]); err != nil {
			for _, name := range names {
				g.git.setRef(name, g.git.refs[name])
			}
			*w = *httptest.NewRecorder()
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
	}
	for _, name := range names {
		g.moveRef(who.login, name, onDisk[name])
	}
}
