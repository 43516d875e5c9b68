package fakegithub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"net/url"
	"strings"
	"time"
)

// fields is a JSON object of a reply. GitHub's objects are too wide, and vary
// too much by route, for structs; the published schemas check them instead.
type fields map[string]any

func (f fields) with(more fields) fields {
	maps.Copy(f, more)
	return f
}

// links adds what only the schemas ask for, unless the stand-in is terse.
// Each name is of a field that holds a URL below base.
func (g *GitHub) links(f fields, base, names string) fields {
	if !g.options.Terse {
		for name := range strings.FieldsSeq(names) {
			f[name] = base + "/" + strings.TrimSuffix(name, "_url")
		}
		f["url"] = base
	}
	return f
}

func (g *GitHub) repoURL(format string, args ...any) string {
	return g.URL() + "/repos/" + Repo + fmt.Sprintf(format, args...)
}

func (g *GitHub) htmlURL() string { return g.URL() + "/" + Repo }

func nodeID(kind string, id any) string { return fmt.Sprintf("%s_%v", kind, id) }

func idOf(name string) int { return int(crc32.ChecksumIEEE([]byte(name)) >> 2) }

// orNull turns a zero value into JSON's null.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func (g *GitHub) userJSON(login string) fields {
	kind := "User"
	if isBot(login) {
		kind = "Bot"
	} else if login == Owner {
		kind = "Organization"
	}
	return g.links(fields{"login": login, "id": idOf(login), "node_id": nodeID("U", idOf(login)), "type": kind, "site_admin": false, "gravatar_id": ""},
		g.URL()+"/users/"+url.PathEscape(login),
		"avatar_url html_url followers_url following_url gists_url starred_url subscriptions_url organizations_url repos_url events_url received_events_url")
}

func (g *GitHub) openPulls() (open int) {
	for _, pr := range g.pulls {
		if pr.State == stateOpen {
			open++
		}
	}
	return open
}

// repoState is all that a repository's JSON varies by.
type repoState struct {
	owner     string
	openPulls int
}

// nestedRepoJSON is repoJSON encoded once, for it is wide and most replies and events hold it.
func (g *GitHub) nestedRepoJSON(owner string) json.RawMessage {
	state := repoState{owner, g.openPulls()}
	if g.encodedRepos[state] == nil {
		g.encodedRepos[state] = marshal(g.repoJSON(owner))
	}
	return g.encodedRepos[state]
}

func (g *GitHub) repoJSON(owner string) fields {
	id, open := RepoID, g.openPulls()
	if owner != Owner {
		id = idOf(owner)
	}
	repo := fields{"id": id, "node_id": nodeID("R", id), "name": Name, "full_name": owner + "/" + Name, "owner": g.userJSON(owner), "default_branch": DefaultBranch}
	repo["open_issues_count"] = open
	if g.options.Terse {
		return repo
	}
	return g.links(repo, g.URL()+"/repos/"+owner+"/"+Name, `archive_url assignees_url blobs_url branches_url collaborators_url comments_url
		commits_url compare_url contents_url contributors_url deployments_url downloads_url events_url forks_url git_commits_url git_refs_url
		git_tags_url git_url hooks_url issue_comment_url issue_events_url issues_url keys_url labels_url languages_url merges_url milestones_url
		notifications_url pulls_url releases_url ssh_url stargazers_url statuses_url subscribers_url subscription_url svn_url tags_url teams_url trees_url`,
	).with(fields{
		"html_url": g.htmlURL(), "clone_url": g.GitURL(), "private": false, "visibility": "public", "fork": owner != Owner, "archived": false, "disabled": false,
		"description": nil, "homepage": nil, "language": nil, "license": nil, "mirror_url": nil, "topics": []string{},
		"forks": 0, "forks_count": 0, "size": 1, "stargazers_count": 0, "watchers": 0, "watchers_count": 0, "open_issues": open, "network_count": 0, "subscribers_count": 0,
		"has_issues": true, "has_projects": false, "has_wiki": false, "has_pages": false, "has_downloads": false, "has_discussions": false,
		"created_at": g.created, "updated_at": g.created, "pushed_at": g.created,
	})
}

func (g *GitHub) appJSON(slug string) fields {
	id := appID(slug)
	if g.options.Terse {
		return fields{"id": id, "slug": slug}
	}
	return fields{
		"id": id, "slug": slug, "node_id": nodeID("A", id), "name": slug, "owner": g.userJSON(Owner), "description": nil,
		"external_url": g.URL(), "html_url": g.URL() + "/apps/" + slug, "permissions": g.app.Permissions, "events": orEmpty(g.app.Events),
		"created_at": g.created, "updated_at": g.created,
	}
}

func (g *GitHub) labelJSON(name string) fields {
	return fields{
		"id": idOf(name), "node_id": nodeID("LA", idOf(name)), "url": g.repoURL("/labels/%s", url.PathEscape(name)),
		"name": name, "color": "ededed", "default": false, "description": "", "archived_at": nil, "archived_by": nil,
	}
}

// association is as unreliable as GitHub's: members whose membership is private show as contributors.
const association = "CONTRIBUTOR"

// discussionJSON is what a pull request shares with its issue.
func (g *GitHub) discussionJSON(pr *pull) fields {
	return fields{
		"id": pr.id, "node_id": nodeID("PR", pr.id), "number": pr.Number, "state": pr.State, "title": pr.Title, "body": orNull(pr.Body),
		"user": g.userJSON(pr.Author), "labels": each(pr.Labels, g.labelJSON), "draft": pr.Draft, "locked": false, "active_lock_reason": nil,
		"assignee": nil, "assignees": []fields{}, "milestone": nil, "author_association": association, "comments": len(timelineOf[*Comment](pr)),
		"html_url": fmt.Sprintf("%s/pull/%d", g.htmlURL(), pr.Number), "created_at": pr.CreatedAt, "updated_at": pr.UpdatedAt, "closed_at": orNull(pr.ClosedAt),
	}
}

func (pr *pull) mergedAt() time.Time {
	if pr.Merged {
		return pr.ClosedAt
	}
	return time.Time{}
}

func (g *GitHub) pullJSON(pr *pull) fields {
	side := func(owner, branch, sha string) fields {
		return fields{"label": owner + ":" + branch, "ref": branch, "sha": sha, "user": g.userJSON(owner), "repo": g.nestedRepoJSON(owner)}
	}
	self := g.repoURL("/pulls/%d", pr.Number)
	if g.options.Terse {
		return fields{"number": pr.Number, "state": pr.State, "head": side(pr.headOwner(), pr.headBranch(), pr.head.String()), "base": side(Owner, pr.Base, pr.base.String())}
	}
	links := fields{}
	for name := range strings.FieldsSeq("self html issue comments review_comments review_comment commits statuses") {
		links[name] = fields{"href": self}
	}
	changes := g.changes(pr)
	return g.links(g.discussionJSON(pr), self, "diff_url patch_url issue_url commits_url review_comments_url review_comment_url comments_url statuses_url").with(fields{
		"head": side(pr.headOwner(), pr.headBranch(), pr.head.String()), "base": side(Owner, pr.Base, pr.base.String()), "_links": links,
		"merged": pr.Merged, "merged_at": orNull(pr.mergedAt()), "merged_by": nil, "merge_commit_sha": nil, "mergeable": nil, "mergeable_state": "unknown",
		"auto_merge": nil, "maintainer_can_modify": false, "requested_reviewers": []fields{}, "requested_teams": []fields{}, "review_comments": 0,
		"commits": len(changes.commits), "changed_files": len(changes.files), "additions": 0, "deletions": 0,
	})
}

func (g *GitHub) reactionsJSON(self string, reactions []Reaction) fields {
	counts := fields{"url": self + "/reactions", "total_count": len(reactions)}
	for _, content := range reactionContents {
		counts[content] = len(filter(reactions, func(r Reaction) bool { return r.Content == content }))
	}
	return counts
}

func (g *GitHub) issueJSON(pr *pull) fields {
	self := g.repoURL("/issues/%d", pr.Number)
	pull := g.repoURL("/pulls/%d", pr.Number)
	issue := g.links(g.discussionJSON(pr), self, "repository_url labels_url comments_url events_url").with(fields{"reactions": g.reactionsJSON(self, nil)})
	if !pr.isIssue {
		issue["pull_request"] = fields{"url": pull, "html_url": pull, "diff_url": pull + ".diff", "patch_url": pull + ".patch"}
	}
	return issue
}

func (g *GitHub) commentJSON(c *Comment) fields {
	self := g.repoURL("/issues/comments/%d", c.ID)
	comment := fields{"id": c.ID, "node_id": nodeID("IC", c.ID), "user": g.userJSON(c.Author), "body": c.Body}
	if g.options.Terse {
		return comment
	}
	return g.links(comment, self, "html_url issue_url").with(fields{
		"created_at": c.CreatedAt, "updated_at": cmp.Or(c.EditedAt, c.CreatedAt), "author_association": association,
		"performed_via_github_app": nil, "reactions": g.reactionsJSON(self, c.Reactions),
	})
}

func (g *GitHub) reviewJSON(r *review) fields {
	pull := g.repoURL("/pulls/%d", r.pull)
	return fields{
		"id": r.id, "node_id": nodeID("PRR", r.id), "user": g.userJSON(r.author), "body": r.body, "state": r.state,
		"commit_id": r.commit.String(), "submitted_at": r.at, "author_association": association, "html_url": pull, "pull_request_url": pull,
		"_links": fields{"html": fields{"href": pull}, "pull_request": fields{"href": pull}},
	}
}

// pullRefsJSON is how a check or a run lists the pull requests at its commit.
func (g *GitHub) pullRefsJSON(commit string) []fields {
	repo := fields{"id": RepoID, "name": Name, "url": g.repoURL("")}
	return each(g.pullsAt(commit), func(pr *pull) fields {
		return fields{
			"id": pr.id, "number": pr.Number, "url": g.repoURL("/pulls/%d", pr.Number),
			"head": fields{"ref": pr.Head, "sha": pr.head.String(), "repo": repo}, "base": fields{"ref": pr.Base, "sha": pr.base.String(), "repo": repo},
		}
	})
}

// convert reads one JSON shape as another. What does not fit is left zero.
func convert[T any](value any) (converted T) {
	_ = json.Unmarshal(must(json.Marshal(value)), &converted)
	return converted
}
