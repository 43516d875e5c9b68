package gh

import (
	"context"
	"net/http"
	"strings"

	"planlane/catalog/config"
)

// Role asks GitHub what someone may do in the repository.
func (c *Client) Role(ctx context.Context, login string) (role config.Role, err error) {
	level, _, err := c.rest.Repositories.GetPermissionLevel(ctx, c.owner, c.name, login)
	switch {
	case level.GetPermission() == "admin":
		role = config.RoleAdmin
	case level.GetPermission() == "write" && level.GetRoleName() == "maintain":
		role = config.RoleMaintain
	case level.GetPermission() == "write":
		role = config.RoleWrite
	}
	return role, IgnoreNotFound(err)
}

// InTeam reports whether someone is an active member of a team ("org/slug").
func (c *Client) InTeam(ctx context.Context, login, team string) (bool, error) {
	org, slug, _ := strings.Cut(team, "/")
	membership, _, err := c.rest.Teams.GetTeamMembershipBySlug(ctx, org, slug, login)
	// A token that may not read teams, as GITHUB_TOKEN never may, finds no member.
	if hasStatus(err, http.StatusNotFound, http.StatusForbidden) {
		return false, nil
	}
	return membership.GetState() == "active", err
}
