package fakegithub

import (
	"cmp"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

const (
	maxComparedFiles  = 300
	maxPullFiles      = 3000
	maxPullCommits    = 250
	maxContentsBytes  = 1 << 20
	maxContentsListed = 1000
)

func (g *GitHub) commitJSON(hash plumbing.Hash) fields {
	if g.options.Terse {
		return fields{"sha": hash.String(), "commit": fields{"message": g.git.commit(hash).Message}}
	}
	inner := g.gitCommitJSON(hash).with(fields{"comment_count": 0})
	var author any
	if login := loginOf(g.git.commit(hash).Author); login != "" {
		author = g.userJSON(login)
	}
	return g.links(fields{"sha": hash.String(), "node_id": inner["node_id"], "commit": inner, "parents": inner["parents"], "author": author, "committer": author},
		g.repoURL("/commits/%s", hash), "html_url comments_url")
}

// simpleCommitJSON is a commit as events and runs show it.
func (g *GitHub) simpleCommitJSON(hash plumbing.Hash) fields {
	commit := g.git.commit(hash)
	who := fields{"name": commit.Author.Name, "email": strings.NewReplacer("[", "", "]", "").Replace(commit.Author.Email)}
	return fields{"id": hash.String(), "tree_id": commit.TreeHash.String(), "message": commit.Message, "timestamp": commit.Author.When.UTC(), "author": who, "committer": who}
}

func (g *GitHub) pushJSON(sender, ref string, before, after plumbing.Hash) fields {
	var commits []plumbing.Hash
	if !before.IsZero() && !after.IsZero() {
		commits = g.git.ancestors(after, g.git.reachable(before))
	}
	pushed := func(hash plumbing.Hash) fields {
		var parent plumbing.Hash
		if parents := g.git.commit(hash).ParentHashes; len(parents) > 0 {
			parent = parents[0]
		}
		paths := map[string][]string{"added": {}, "modified": {}, "removed": {}}
		for _, change := range g.git.diff(g.git.treeOf(parent), g.git.treeOf(hash), "") {
			paths[change.status()] = append(paths[change.status()], change.path)
		}
		return g.simpleCommitJSON(hash).with(fields{
			"distinct": true, "url": g.repoURL("/commits/%s", hash), "added": paths["added"], "modified": paths["modified"], "removed": paths["removed"],
		})
	}
	var head any
	if !after.IsZero() {
		head = pushed(after)
	}
	return fields{
		"ref": ref, "before": before.String(), "after": after.String(), "created": before.IsZero(), "deleted": after.IsZero(),
		"forced": !before.IsZero() && !after.IsZero() && !g.git.descends(after, before), "base_ref": nil, "compare": g.htmlURL(),
		"commits": each(commits, pushed), "head_commit": head, "pusher": fields{"name": sender},
	}
}

func (g *GitHub) fileJSON(change fileChange) fields {
	file := fields{"filename": change.path, "status": change.status(), "sha": cmp.Or(change.after.hash, change.before.hash).String(), "additions": 0, "deletions": 0, "changes": 0}
	if change.previous != "" {
		file["previous_filename"] = change.previous
	}
	if changed := g.hunkOf(change); len(changed.lines) > 0 {
		file["patch"] = changed.patch()
	}
	return g.links(file, g.repoURL("/git/blobs/%s", file["sha"]), "blob_url raw_url contents_url")
}

func (c *call) getBranch() (any, error) {
	name := c.r.PathValue("branch")
	hash, self := c.git.refs[headsPrefix+name], c.URL()+c.r.URL.EscapedPath()
	if hash.IsZero() {
		return nil, errNotFound
	}
	return fields{
		"name": name, "commit": c.commitJSON(hash), "protected": c.isProtected(headsPrefix + name), "protection": fields{"enabled": c.protected[headsPrefix+name]},
		"protection_url": self + "/protection", "_links": fields{"self": self, "html": self},
	}, nil
}

func (c *call) getComparison() (any, error) {
	from, to, _ := strings.Cut(c.r.PathValue("range"), "...")
	base, baseExists := c.resolve(from)
	head, headExists := c.resolve(to)
	if !baseExists || !headExists || c.git.mergeBase(base, head).IsZero() {
		return nil, errNotFound
	}
	compared, behind := c.git.compare(base, head), len(c.git.ancestors(base, c.git.reachable(head)))
	status := [2][2]string{{"identical", "behind"}, {"ahead", "diverged"}}[min(len(compared.commits), 1)][min(behind, 1)]
	files := capped(compared.files, maxComparedFiles)
	if number := c.r.URL.Query().Get("page"); number != "" && number != "1" {
		files = nil
	}
	return c.links(fields{
		"status": status, "ahead_by": len(compared.commits), "behind_by": behind, "total_commits": len(compared.commits),
		"base_commit": c.commitJSON(base), "merge_base_commit": c.commitJSON(compared.mergeBase),
		"commits": each(page(c, compared.commits), c.commitJSON), "files": each(files, c.fileJSON),
	}, c.repoURL("/compare"), "html_url permalink_url diff_url patch_url"), nil
}

func (c *call) listCommits() (any, error) {
	tip, ok := c.resolve(cmp.Or(c.r.URL.Query().Get("sha"), DefaultBranch))
	if !ok {
		return nil, errNotFound
	}
	return each(page(c, c.log(tip)), c.commitJSON), nil
}

// underCommit serves a commit and its lists. They share a route because a ref may hold slashes.
func (c *call) underCommit() (any, error) {
	ref := c.r.PathValue("ref")
	list, known := map[string]struct {
		scope string
		serve func(*call, plumbing.Hash) (any, error)
	}{
		"status": {"statuses", (*call).getCombinedStatus}, "statuses": {"statuses", (*call).listStatuses}, "check-runs": {"checks", (*call).listChecks},
	}[path.Base(ref)]
	if known {
		ref = path.Dir(ref)
	} else {
		list.scope, list.serve = "contents", func(c *call, hash plumbing.Hash) (any, error) { return c.commitJSON(hash), nil }
	}
	hash, ok := c.resolve(ref)
	if err := c.authorize(c.who, reads(list.scope)); err != nil {
		return nil, err
	} else if !ok {
		return nil, errNotFound
	}
	return list.serve(c, hash)
}

func (c *call) getContents() (any, error) {
	commit, ok := c.resolve(cmp.Or(c.r.URL.Query().Get("ref"), DefaultBranch))
	name := c.r.PathValue("path")
	found := c.git.find(c.git.treeOf(commit), name)
	if found.mode == filemode.Symlink {
		if target := c.git.find(c.git.treeOf(commit), path.Join(path.Dir(name), string(c.git.blob(found.hash)))); target.mode.IsFile() {
			found = target
		}
	}
	if !ok || found == (entry{}) {
		return nil, errNotFound
	}
	describe := func(name string, e entry) fields {
		kind, self := "file", c.repoURL("/git/blobs/%s", e.hash)
		if e.mode == filemode.Dir {
			kind = "dir"
		}
		return c.links(fields{
			"type": kind, "name": path.Base(name), "path": name, "sha": e.hash.String(), "size": len(c.git.blob(e.hash)), "_links": fields{"self": self, "git": self, "html": self},
		}, self, "git_url html_url download_url")
	}
	if found.mode != filemode.Dir {
		file := describe(name, found)
		if len(c.git.blob(found.hash)) > maxContentsBytes {
			file["content"], file["encoding"] = "", "none"
		}
		return c.blobReply(found.hash, file)
	}
	return each(capped(c.git.entries(found.hash), maxContentsListed), func(e object.TreeEntry) fields { return describe(path.Join(name, e.Name), entry{e.Mode, e.Hash}) }), nil
}
