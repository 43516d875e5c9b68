package fakegithub

import (
	"net/http"
	"slices"
	"strings"
)

func (c *call) getApp() (any, error) { return c.appJSON(AppSlug), nil }

func (c *call) installationJSON() fields {
	return c.links(fields{
		"id": InstallationID, "app_id": AppID, "app_slug": AppSlug, "account": c.userJSON(Owner), "target_id": idOf(Owner), "target_type": "Organization",
		"repository_selection": "selected", "permissions": c.app.Permissions, "events": orEmpty(c.app.Events), "single_file_name": nil,
		"created_at": c.created, "updated_at": c.created, "suspended_at": nil, "suspended_by": nil,
	}, c.URL()+"/app/installations", "access_tokens_url repositories_url html_url")
}

func (c *call) listInstallations() (any, error) { return page(c, []fields{c.installationJSON()}), nil }

func (c *call) getInstallation() (any, error) { return c.installationJSON(), nil }

func (c *call) createToken() (any, error) {
	body, err := decode[struct{ Permissions Permissions }](c)
	if err != nil {
		return nil, err
	} else if c.pathID("id") != InstallationID {
		return nil, errNotFound
	}
	granted := c.app.Permissions
	if len(body.Permissions) > 0 {
		granted = body.Permissions
		granted["metadata"] = "read"
	}
	for scope, level := range granted {
		if !c.app.Permissions.allow(scope, level == "write") {
			return nil, refuse(http.StatusUnprocessableEntity, "The permissions requested are not granted to this installation.")
		}
	}
	return fields{"token": c.installationToken(granted), "expires_at": c.now().Add(installationTokenLife), "permissions": granted}, nil
}

func (c *call) listRepositories() (any, error) {
	return fields{"total_count": 1, "repositories": page(c, []fields{c.repoJSON(Owner)})}, nil
}

func (c *call) profileJSON(login string) fields {
	return c.userJSON(login).with(fields{
		"name": nil, "company": nil, "blog": nil, "location": nil, "email": nil, "hireable": nil, "bio": nil,
		"public_repos": 0, "public_gists": 0, "followers": 0, "following": 0, "created_at": c.created, "updated_at": c.created,
	})
}

func (c *call) getViewer() (any, error) {
	switch {
	case c.who.login == "":
		return nil, errAnonymous
	case isBot(c.who.login):
		return nil, errNotAccessible
	}
	return c.profileJSON(c.who.login), nil
}

func (c *call) getUser() (any, error) { return c.profileJSON(c.r.PathValue("login")), nil }

// getMembership answers 404 for real members too, unless the caller may read the organization.
func (c *call) getMembership() (any, error) {
	members := c.teams[strings.ToLower(c.r.PathValue("team"))]
	blind := c.who.permissions != nil && !c.who.permissions.allow("members", false)
	if blind || !strings.EqualFold(c.r.PathValue("org"), Owner) || !slices.Contains(members, strings.ToLower(c.r.PathValue("login"))) {
		return nil, errNotFound
	}
	return fields{"url": c.URL() + c.r.URL.Path, "role": "member", "state": "active"}, nil
}

func (c *call) getRepository() (any, error) {
	if neighbour, found := c.neighbour(); found {
		return c.neighbourJSON(neighbour), nil
	}
	has := func(role string) bool { return c.hasRole(c.who.login, role) }
	return c.repoJSON(Owner).with(visibilityJSON(c.visibility)).with(fields{
		"permissions": fields{"admin": has("admin"), "maintain": has("maintain"), "push": has("write"), "triage": has("triage"), "pull": true},
	}), nil
}

func (c *call) getPermission() (any, error) {
	login := c.r.PathValue("login")
	role := c.role(login)
	permission := map[string]string{"read": "read", "triage": "read", "write": "write", "maintain": "write", "admin": "admin"}[role]
	return fields{"permission": permission, "role_name": role, "user": c.userJSON(login).with(fields{"role_name": role})}, nil
}
