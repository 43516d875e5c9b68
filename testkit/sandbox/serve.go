package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"planlane/testkit/fakegithub"
)

const requestsPath = "/_sandbox/requests"

var people = []string{"admin", "maintainer", "writer", "author", "triage", "stranger"}

// address is the first line of --serve.
type address struct {
	APIURL string            `json:"api_url"`
	GitURL string            `json:"git_url"`
	Repo   string            `json:"repo"`
	Tokens map[string]string `json:"tokens"`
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
	a.GitURL = strings.Replace(s.github.GitURL(), "://", "://author:"+a.Tokens["author"]+"@", 1)
	if err := json.NewEncoder(stdout).Encode(a); err != nil {
		return err
	}
	fmt.Fprintf(stderr, "%s\nServing with the %s as host. Press Ctrl-C to stop.\n", s.notice(), s.host)
	<-ctx.Done()
	return nil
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
