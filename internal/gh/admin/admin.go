// Package admin reads and changes a repository's settings on GitHub, with a
// person's token. Planlane's own bot never makes these calls.
package admin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-github/v66/github"

	"planlane/internal/gh"
)

// Client is one repository, as the token's owner sees it.
type Client struct {
	Owner, Name   string
	DefaultBranch string
	// URL is the repository's web page.
	URL string
	// Visibility is public, internal or private.
	Visibility string
	// Admin is set if the token's owner is an admin of the repository.
	Admin bool

	organization bool
	rest         *github.Client
}

// Open looks up the repository named OWNER/NAME.
func Open(ctx context.Context, options gh.Options, repository string) (*Client, error) {
	rest, err := gh.REST(options)
	if err != nil {
		return nil, err
	}
	owner, name, _ := strings.Cut(repository, "/")
	found, _, err := rest.Repositories.Get(ctx, owner, name)
	switch {
	case gh.Unauthorized(err):
		return nil, fmt.Errorf("%s does not accept the token\n  set GH_TOKEN, or for your own server GH_ENTERPRISE_TOKEN, to a valid one; or run `gh auth login`", options.URL)
	case gh.NotFound(err):
		return nil, fmt.Errorf("%s has no repository %s that the token can see\n  create it first, or name it with --repo", options.URL, repository)
	case err != nil:
		return nil, err
	}
	return &Client{
		Owner: found.GetOwner().GetLogin(), Name: found.GetName(), DefaultBranch: found.GetDefaultBranch(), URL: found.GetHTMLURL(),
		Visibility: found.GetVisibility(), Admin: found.Permissions["admin"], organization: found.GetOwner().GetType() == "Organization", rest: rest,
	}, nil
}

// File returns a file of the default branch, or nil if there is none.
func (c *Client) File(ctx context.Context, path string) ([]byte, error) {
	file, _, _, err := c.rest.Repositories.GetContents(ctx, c.Owner, c.Name, path, nil)
	if file == nil {
		return nil, gh.IgnoreNotFound(err)
	}
	content, err := file.GetContent()
	return []byte(content), err
}

// WorkflowState returns "active", or how the workflow was disabled. It is "" for one that GitHub does not know.
func (c *Client) WorkflowState(ctx context.Context, file string) (string, error) {
	workflow, _, err := c.rest.Actions.GetWorkflowByFileName(ctx, c.Owner, c.Name, file)
	return workflow.GetState(), gh.IgnoreNotFound(err)
}

// Branches lists the names of all branches.
func (c *Client) Branches(ctx context.Context) ([]string, error) {
	branches, err := gh.Pages(func(page *github.ListOptions) ([]*github.Branch, *github.Response, error) {
		return c.rest.Repositories.ListBranches(ctx, c.Owner, c.Name, &github.BranchListOptions{ListOptions: *page})
	})
	return names(branches), err
}

// Labels lists the names of the repository's labels, in lower case, as GitHub ignores their case.
func (c *Client) Labels(ctx context.Context) ([]string, error) {
	labels, err := gh.Pages(func(page *github.ListOptions) ([]*github.Label, *github.Response, error) {
		return c.rest.Issues.ListLabels(ctx, c.Owner, c.Name, page)
	})
	found := names(labels)
	for i, name := range found {
		found[i] = strings.ToLower(name)
	}
	return found, err
}

// CreateLabel adds a label. Its colour is six hexadecimal digits.
func (c *Client) CreateLabel(ctx context.Context, name, colour, description string) error {
	_, _, err := c.rest.Issues.CreateLabel(ctx, c.Owner, c.Name, &github.Label{Name: &name, Color: &colour, Description: &description})
	return err
}

func names[T interface{ GetName() string }](items []T) []string {
	found := make([]string, len(items))
	for i, item := range items {
		found[i] = item.GetName()
	}
	return found
}

// call is for what go-github lacks or cannot decode. path is below the repository.
func (c *Client) call(ctx context.Context, method, path string, body, reply any) (*github.Response, error) {
	return c.send(ctx, method, fmt.Sprintf("repos/%s/%s/%s", c.Owner, c.Name, path), body, reply)
}

func (c *Client) send(ctx context.Context, method, path string, body, reply any) (*github.Response, error) {
	request, err := c.rest.NewRequest(method, path, body)
	if err != nil {
		return nil, err
	}
	return c.rest.Do(ctx, request, reply)
}

func list[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	return gh.Pages(func(page *github.ListOptions) (items []T, response *github.Response, err error) {
		response, err = c.call(ctx, http.MethodGet, path+pageQuery(page), nil, &items)
		return items, response, err
	})
}

func pageQuery(page *github.ListOptions) string {
	return fmt.Sprintf("?per_page=%d&page=%d", page.PerPage, max(page.Page, 1))
}

func below(folder, name string) string { return folder + "/" + url.PathEscape(name) }

// NeedsPaidPlan reports whether GitHub refused because the feature is not on the owner's plan.
func NeedsPaidPlan(err error) bool {
	return err != nil && (strings.Contains(Reason(err), "Upgrade to GitHub") || strings.Contains(Reason(err), "billing plan"))
}

// Reason is an error in GitHub's own words, without the request.
func Reason(err error) string {
	refusal, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return err.Error()
	}
	reason := fmt.Sprintf("GitHub answered %d, %s", refusal.Response.StatusCode, refusal.Message)
	for _, detail := range refusal.Errors {
		reason += ": " + detail.Message
	}
	return reason
}
