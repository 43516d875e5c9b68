package admin

import (
	"context"
	"strings"

	"planlane/internal/gh"
)

// Source is another repository, whose action the workflows use.
type Source struct {
	Owner, Name, URL string
	// Visibility is public, internal or private.
	Visibility string
}

// Source looks up the repository named OWNER/NAME. It is nil if the token sees none.
func (c *Client) Source(ctx context.Context, repository string) (*Source, error) {
	owner, name, _ := strings.Cut(repository, "/")
	found, _, err := c.rest.Repositories.Get(ctx, owner, name)
	if err != nil {
		return nil, gh.IgnoreNotFound(err)
	}
	return &Source{found.GetOwner().GetLogin(), found.GetName(), found.GetHTMLURL(), found.GetVisibility()}, nil
}

// SharedWith says whose workflows may use the actions of a repository that is not public:
// none, user, organization or enterprise. Only its admins may read that.
func (c *Client) SharedWith(ctx context.Context, source *Source) (string, error) {
	access, _, err := c.rest.Repositories.GetActionsAccessLevel(ctx, source.Owner, source.Name)
	return access.GetAccessLevel(), err
}

// ActionsMayOpenPulls reports whether a workflow's token may open pull requests. Only an admin may read that.
func (c *Client) ActionsMayOpenPulls(ctx context.Context) (bool, error) {
	permissions, _, err := c.rest.Repositories.GetDefaultWorkflowPermissions(ctx, c.Owner, c.Name)
	// One setting covers opening and approving.
	return permissions.GetCanApprovePullRequestReviews(), err
}
