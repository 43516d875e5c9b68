package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"planlane/checks"
	"planlane/testkit/fakegithub"
)

const (
	requestsPath = "/_sandbox/requests"
	pagePath     = "/_sandbox/page"
)

var people = []string{"admin", "maintainer", "writer", "author", "triage", "stranger"}

// address is the first line of --serve.
type address struct {
	APIURL string            `json:"api_url"`
	GitURL string            `json:"git_url"`
	Repo   string            `json:"repo"`
	Tokens map[string]string `json:"tokens"`
	// Shell is a file that gives a shell all of this.
	Shell string `json:"shell"`
	*newcomer
}

func (s *sandbox) serve(ctx context.Context, stdout, stderr io.Writer) error {
	// The App's sweep at its start is then no part of what a client measures.
	if err := s.settle(ctx, func() {}); err != nil {
		return err
	}
	a := address{APIURL: s.github.URL(), Repo: fakegithub.Repo, Tokens: map[string]string{}, newcomer: s.newcomer}
	for _, login := range people {
		a.Tokens[login] = s.github.UserToken(login)
	}
	a.GitURL = s.gitURL("author", a.Tokens["author"])
	a.Shell = filepath.Join(s.dir, "shell.sh")
	if err := s.writeShellFile(a); err != nil {
		return err
	}
	// A person needs only the shell file.
	if !isTerminal(stdout) {
		if err := json.NewEncoder(stdout).Encode(a); err != nil {
			return err
		}
	}
	fmt.Fprintf(stderr, "%s\nThe sandbox runs Planlane as the %s. Press Ctrl-C to stop.\n", s.notice(), s.host)
	fmt.Fprintf(stderr, "\nIn a second terminal, run:\n  source %s\n", shellWord(a.Shell))
	<-ctx.Done()
	return nil
}

func (s *sandbox) gitURL(login, token string) string {
	return strings.Replace(s.github.GitURL(), "://", "://"+login+":"+token+"@", 1)
}

// route adds the sandbox's own paths to GitHub's.
func (s *sandbox) route(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case requestsPath:
		s.listRequests(w)
	case pagePath:
		s.showPage(w, r)
	default:
		s.github.ServeHTTP(w, r)
	}
}

// showPage waits until the sandbox is idle, and answers with the pull request of a branch, as text.
func (s *sandbox) showPage(w http.ResponseWriter, r *http.Request) {
	if err := s.settle(r.Context(), func() {}); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	branch := r.URL.Query().Get("branch")
	pulls := s.github.PullsFrom(branch)
	if len(pulls) == 0 {
		http.Error(w, fmt.Sprintf("the branch %q has no pull request; push it, and run open_pull", branch), http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	page := newPage(s.github, w, s.github.Head(branch))
	page.pull = slices.Max(pulls)
	page.showEnd()
	status := page.status()
	page.showText("The status "+checks.StatusContext, status.State+": "+status.Description)
}

// listRequests answers with Planlane's own requests, in the order they began.
func (s *sandbox) listRequests(w http.ResponseWriter) {
	own := []fakegithub.Request{}
	for _, r := range s.github.Requests() {
		if r.IsPlanlanes() {
			own = append(own, r)
		}
	}
	slices.SortStableFunc(own, func(a, b fakegithub.Request) int { return a.Start.Compare(b.Start) })
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(own)
}
