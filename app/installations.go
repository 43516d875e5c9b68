package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"planlane/internal/gh"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v66/github"
)

const (
	// maxWait is the longest rate limit that a worker sits out. A longer one pauses the installation.
	maxWait = 5 * time.Second
	// idleConnections is enough for every worker's requests, where GitHub is reached without HTTP/2.
	idleConnections = 256
)

// installations authenticates as the App and as each of its installations.
type installations struct {
	options gh.Options
	signer  *ghinstallation.AppsTransport
	rest    *github.Client

	mu     sync.Mutex
	tokens map[int64]*ghinstallation.Transport
}

func connect(ctx context.Context, options Options, m *metrics) (*installations, error) {
	base := options.Transport
	if base == nil {
		pooled := http.DefaultTransport.(*http.Transport).Clone()
		pooled.MaxIdleConns = idleConnections
		pooled.MaxIdleConnsPerHost = idleConnections
		base = pooled
	}
	signer, err := ghinstallation.NewAppsTransport(m.countRequests(base), options.AppID, options.PrivateKey)
	if err != nil {
		return nil, fmt.Errorf("the private key is not the PEM file that GitHub gives an App: %w", err)
	}
	signer.BaseURL = strings.TrimSuffix(options.GitHubURL, "/")
	i := &installations{
		options: gh.Options{URL: options.GitHubURL, Authenticated: signer, Anonymous: base, MaxWait: maxWait},
		signer:  signer, tokens: map[int64]*ghinstallation.Transport{},
	}
	if i.rest, err = gh.REST(i.options); err != nil {
		return nil, err
	}
	self, _, err := i.rest.Apps.Get(ctx, "")
	if err != nil {
		return nil, fmt.Errorf("signing in as App %d: %w; check the App's id, its private key and GitHub's URL", options.AppID, err)
	}
	i.options.App = self.GetSlug()
	return i, nil
}

// as returns the options that act as an installation. Its token is kept, and renewed before it expires.
func (i *installations) as(id int64) gh.Options {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.tokens[id] == nil {
		// Renewing a token writes to the signer, so each installation has a copy.
		signer := *i.signer
		i.tokens[id] = ghinstallation.NewFromAppsTransport(&signer, id)
	}
	options := i.options
	options.Authenticated = installationTransport{i.tokens[id]}
	return options
}

// installationTransport says why GitHub gave no token.
type installationTransport struct{ next http.RoundTripper }

func (t installationTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if refusal, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && refusal.Response != nil {
		return nil, gh.TokenError(refusal.Response, err)
	}
	return response, err
}

// forget drops a token that GitHub no longer takes.
func (i *installations) forget(id int64) {
	i.mu.Lock()
	defer i.mu.Unlock()
	delete(i.tokens, id)
}

type installation struct {
	id      int64
	account string
}

// list returns the installations that are not suspended.
func (i *installations) list(ctx context.Context) ([]installation, error) {
	return gh.Pages(func(page *github.ListOptions) (active []installation, _ *github.Response, _ error) {
		all, response, err := i.rest.Apps.ListInstallations(ctx, page)
		for _, found := range all {
			if found.SuspendedAt == nil {
				active = append(active, installation{found.GetID(), found.GetAccount().GetLogin()})
			}
		}
		return active, response, err
	})
}

// repositories names those of an installation that may have an open pull request.
func (i *installations) repositories(ctx context.Context, id int64) (names []string, requests int, err error) {
	rest, err := gh.REST(i.as(id))
	if err != nil {
		return nil, 0, err
	}
	names, err = gh.Pages(func(page *github.ListOptions) (busy []string, _ *github.Response, _ error) {
		requests++
		list, response, err := rest.Apps.ListRepos(ctx, page)
		if err != nil {
			return nil, nil, err
		}
		for _, repo := range list.Repositories {
			// GitHub counts open pull requests among the open issues.
			if repo.GetOpenIssuesCount() > 0 && !repo.GetArchived() {
				busy = append(busy, repo.GetFullName())
			}
		}
		return busy, response, nil
	})
	return names, requests, err
}
