package admin

import (
	"context"
	"net/http"
	"time"

	"github.com/google/go-github/v66/github"

	"planlane/internal/gh"
)

// Permissions maps each of an App's permissions to "read" or "write".
type Permissions map[string]string

// AppPermissions are the least with which the App works. teams adds what approve.teams needs.
func AppPermissions(teams bool) Permissions {
	needed := Permissions{
		"actions": "write", "checks": "write", "contents": "write", "issues": "write",
		"merge_queues": "read", "metadata": "read", "pull_requests": "write", "statuses": "write",
	}
	if teams {
		needed["members"] = "read"
	}
	return needed
}

// AppEvents are the webhooks that the App acts on.
var AppEvents = []string{"check_run", "check_suite", "issue_comment", "merge_group", "pull_request", "pull_request_review", "push", "workflow_run"}

// Allows reports whether the permission is held at this level or a higher one.
func (p Permissions) Allows(name, level string) bool {
	if p[name] == "read" {
		return level == "read"
	}
	return p[name] != "" && p[name] != "none"
}

// App is an App's registration, or its installation.
type App struct {
	ID          int64
	Permissions Permissions
	Events      []string
	// Installation is the page of the organization's installation, if the rest is from there.
	Installation string
	Suspended    bool
}

// App returns what the repository's organization has granted an App, which only its owners
// may see, or else what the App asks for. It is nil if GitHub shows neither, as for a private App.
func (c *Client) App(ctx context.Context, slug string) (*App, error) {
	if c.organization && slug != gh.ActionsApp {
		app, err := c.installation(ctx, slug)
		if _, refused := gh.Refusal(err); app != nil || err != nil && !refused {
			return app, err
		}
	}
	var app App
	_, err := c.send(ctx, http.MethodGet, below("apps", slug), nil, &app)
	if _, refused := gh.Refusal(err); refused {
		return nil, nil
	}
	return &app, err
}

func (c *Client) installation(ctx context.Context, slug string) (*App, error) {
	type installation struct {
		App
		AppID       int64      `json:"app_id"`
		Slug        string     `json:"app_slug"`
		Page        string     `json:"html_url"`
		SuspendedAt *time.Time `json:"suspended_at"`
	}
	all, err := gh.Pages(func(page *github.ListOptions) ([]installation, *github.Response, error) {
		var reply struct{ Installations []installation }
		response, err := c.send(ctx, http.MethodGet, "orgs/"+c.Owner+"/installations"+pageQuery(page), nil, &reply)
		return reply.Installations, response, err
	})
	for _, i := range all {
		if i.Slug == slug {
			return &App{i.AppID, i.Permissions, i.Events, i.Page, i.SuspendedAt != nil}, nil
		}
	}
	return nil, err
}
