package gh

import (
	"context"
	"net/http"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/gate"
)

// Person asks GitHub for someone's role, and whether they are in one of the teams ("org/slug").
func (c *Client) Person(ctx context.Context, login string, teams []string) (gate.Person, error) {
	var person gate.Person
	level, _, err := c.rest.Repositories.GetPermissionLevel(ctx, c.owner, c.name, login)
	switch {
	case unlessGone(err) != nil:
		return person, err
	case level.GetPermission() == "admin":
		person.Role = config.RoleAdmin
	case level.GetPermission() == "write" && level.GetRoleName() == "maintain":
		person.Role = config.RoleMaintain
	case level.GetPermission() == "write":
		person.Role = config.RoleWrite
	}
	for _, team := range teams {
		org, slug, _ := strings.Cut(team, "/")
		membership, _, err := c.rest.Teams.GetTeamMembershipBySlug(ctx, org, slug, login)
		// A token that may not read teams, as GITHUB_TOKEN never may, finds no member.
		if err != nil && !hasStatus(err, http.StatusNotFound, http.StatusForbidden) {
			return person, err
		}
		if person.InApproverTeam = membership.GetState() == "active"; person.InApproverTeam {
			break
		}
	}
	return person, nil
}
