package app

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"planlane/internal/gh"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v66/github"
)

// maxWait is the longest rate limit that a worker sits out. The queue keeps longer ones.
const maxWait = 5 * time.Second

// installations authenticates as the App and as each of its installations.
type installations struct {
	options gh.Options
	signer  *ghinstallation.AppsTransport
	rest    *github.Client

	mu     sync.Mutex
	tokens map[int64]*ghinstallation.Transport
}

func connect(ctx context.Context, options Options) (*installations, error) {
	base := options.Transport
	if base == nil {
		pooled := http.DefaultTransport.(*http.Transport).Clone()
		pooled.MaxIdleConnsPerHost = pooled.MaxIdleConns
		base = pooled
	}
	signer, err := ghinstallation.NewAppsTransport(base, options.AppID, options.PrivateKey)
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
	options.Authenticated = i.tokens[id]
	return options
}

// forget drops a token that GitHub no longer takes.
func (i *installations) forget(id int64) {
	i.mu.Lock()
	defer i.mu.Unlock()
	delete(i.tokens, id)
}

func (i *installations) list(ctx context.Context) ([]*github.Installation, error) {
	return gh.Pages(func(page *github.ListOptions) ([]*github.Installation, *github.Response, error) {
		return i.rest.Apps.ListInstallations(ctx, page)
	})
}

func (i *installations) repositories(ctx context.Context, id int64) ([]*github.Repository, error) {
	rest, err := gh.REST(i.as(id))
	if err != nil {
		return nil, err
	}
	return gh.Pages(func(page *github.ListOptions) ([]*github.Repository, *github.Response, error) {
		list, response, err := rest.Apps.ListRepos(ctx, page)
		if err != nil {
			return nil, nil, err
		}
		return list.Repositories, response, nil
	})
}
