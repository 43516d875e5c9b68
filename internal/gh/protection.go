package gh

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/google/go-github/v66/github"
)

// StopsPushes reports whether a ruleset's rule of this type keeps a signed commit from being added to a branch directly.
func StopsPushes(rule string) bool {
	return slices.Contains([]string{"update", "pull_request", "required_status_checks", "merge_queue", "required_deployments", "workflows", "code_scanning"}, rule)
}

// Protected reports whether a branch has classic protection, or a ruleset's rule that stops pushes.
func (c *Client) Protected(ctx context.Context, branch string) (bool, error) {
	var reply struct {
		Protected  bool
		Protection struct{ Enabled bool }
	}
	if _, err := c.get(ctx, "branches/"+url.PathEscape(branch), &reply); err != nil {
		return false, err
	}
	if !reply.Protected || reply.Protection.Enabled {
		return reply.Protected, nil
	}
	// Any ruleset marks a branch as protected, even one that is only about its name.
	type rule struct{ Type string }
	rules, err := Pages(func(page *github.ListOptions) (rules []rule, response *github.Response, err error) {
		response, err = c.get(ctx, fmt.Sprintf("rules/branches/%s?per_page=%d&page=%d", url.PathEscape(branch), page.PerPage, max(page.Page, 1)), &rules)
		return rules, response, err
	})
	if _, refused := Refusal(err); err != nil && !refused {
		return false, err
	}
	// With no rule to explain the mark, it stands.
	return len(rules) == 0 || slices.ContainsFunc(rules, func(r rule) bool { return StopsPushes(r.Type) }), nil
}

// get is for replies that go-github cannot decode. path is below the repository.
func (c *Client) get(ctx context.Context, path string, reply any) (*github.Response, error) {
	request, err := c.rest.NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/%s/%s", c.owner, c.name, path), nil)
	if err != nil {
		return nil, err
	}
	return c.rest.Do(ctx, request, reply)
}
