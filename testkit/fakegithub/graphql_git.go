package fakegithub

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// maxBlobText is where GraphQL cuts a blob's text.
const maxBlobText = 512_000

type refNode string

func (g *GitHub) refNode(name string) any {
	if g.git.refs[name].IsZero() {
		return nil
	}
	return refNode(name)
}

// connectRefs names each ref by what follows the prefix.
func (c *call) connectRefs(args arguments) any {
	prefix := args.text("refPrefix")
	names := filter(slices.Sorted(maps.Keys(c.git.refs)), func(ref string) bool { return strings.HasPrefix(ref, prefix) && !c.git.refs[ref].IsZero() })
	return connect("RefConnection", names, args, func(ref string) node {
		return record{"Ref", fields{"name": strings.TrimPrefix(ref, prefix), "target": commitNode(c.git.refs[ref])}}
	})
}

func (refNode) typeName() string { return "Ref" }

func (r refNode) field(c *call, name string, args arguments) any {
	switch name {
	case "name":
		return strings.TrimPrefix(string(r), headsPrefix)
	case "target":
		return commitNode(c.git.refs[string(r)])
	case "associatedPullRequests":
		return c.connectPulls(args, func(pr *pull) bool { return pr.headRef == string(r) })
	}
	return errUnknownField
}

// forkRefNode is a fork's branch as a bot sees it. The bot is not installed there, so it may not list the branch's
// pull requests. That list cannot be null, so the whole branch is.
var forkRefNode = failedChild{"associatedPullRequests", errForbiddenField}

// objectNode returns a commit, a tree, a blob, or nil.
func (g *GitHub) objectNode(hash plumbing.Hash) any {
	switch {
	case hash.IsZero():
	case g.git.blobs[hash] != nil:
		return blobNode(hash)
	case g.git.commit(hash) != nil:
		return commitNode(hash)
	case g.git.tree(hash) != nil:
		return treeNode(hash)
	case g.git.blob(hash) != nil:
		return blobNode(hash)
	}
	return nil
}

func (g *GitHub) objectAt(expression string) any {
	revision, path, hasPath := strings.Cut(expression, ":")
	commit, ok := g.resolve(revision)
	if !ok || !hasPath {
		return g.objectNode(commit)
	}
	return g.objectNode(g.git.find(g.git.treeOf(commit), path).hash)
}

type blobNode plumbing.Hash

func (blobNode) typeName() string { return "Blob" }

func (b blobNode) field(c *call, name string, _ arguments) any {
	content := c.git.blob(plumbing.Hash(b))
	switch name {
	case "oid":
		return plumbing.Hash(b).String()
	case "byteSize":
		return len(content)
	case "isTruncated":
		return len(content) > maxBlobText
	case "text":
		if bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0 {
			return nil
		}
		return strings.ToValidUTF8(string(content[:min(len(content), maxBlobText)]), string(utf8.RuneError))
	}
	return errUnknownField
}

type treeNode plumbing.Hash

func (treeNode) typeName() string { return "Tree" }

func (t treeNode) field(c *call, name string, _ arguments) any {
	switch name {
	case "oid":
		return plumbing.Hash(t).String()
	case "entries":
		return each(c.git.entries(plumbing.Hash(t)), func(e object.TreeEntry) node {
			return record{"TreeEntry", fields{"name": e.Name, "oid": e.Hash.String(), "mode": int(e.Mode), "object": c.objectNode(e.Hash)}}
		})
	}
	return errUnknownField
}

type commitNode plumbing.Hash

func (commitNode) typeName() string { return "Commit" }

func (n commitNode) field(c *call, name string, args arguments) any {
	hash := plumbing.Hash(n)
	commit := c.git.commit(hash)
	switch name {
	case "oid":
		return hash.String()
	case "tree":
		return treeNode(commit.TreeHash)
	case "message":
		return commit.Message
	case "author":
		var user any
		if login := loginOf(commit.Author); login != "" {
			user = record{"User", fields{"login": login}}
		}
		return record{"GitActor", fields{"user": user}}
	case "signature":
		if !c.git.signed[hash] {
			return nil
		}
		return record{"GpgSignature", fields{"isValid": true, "wasSignedByGitHub": true}}
	case "file":
		found := c.git.find(commit.TreeHash, args.text("path"))
		if found == (entry{}) {
			return queryFault("NOT_FOUND", "Could not resolve file for path '%s'.", args.text("path"))
		}
		return record{"TreeEntry", fields{"oid": found.hash.String(), "mode": int(found.mode), "object": c.objectNode(found.hash)}}
	case "status":
		return c.permitted("statuses", func() any { return c.ifMarked(len(c.statuses[hash]), statusNode(hash)) })
	case "statusCheckRollup":
		return c.permitted("checks", func() any { return c.ifMarked(len(c.statuses[hash])+len(c.checksOn[hash]), rollupNode(hash)) })
	case "associatedPullRequests":
		// Those from forks are listed only if the commit is asked of the fork.
		return c.connectPulls(args, func(pr *pull) bool { return pr.State == stateOpen && pr.headOwner() == Owner && c.holds(pr, hash) })
	}
	return errUnknownField
}

func (*call) ifMarked(marks int, n node) any {
	if marks == 0 {
		return nil
	}
	return n
}

type statusNode plumbing.Hash

func (statusNode) typeName() string { return "Status" }

func (n statusNode) field(c *call, name string, args arguments) any {
	if name != "context" {
		return errUnknownField
	}
	status := c.GitHub.status(plumbing.Hash(n), args.text("name"))
	return c.ifMarked(int(status.ID), contextNode(status))
}

func contextNode(s Status) node {
	return record{"StatusContext", fields{"context": s.Context, "state": strings.ToUpper(s.State), "description": orNull(s.Description), "creator": actorNode(s.Creator)}}
}

type rollupNode plumbing.Hash

func (rollupNode) typeName() string { return "StatusCheckRollup" }

func (n rollupNode) field(c *call, name string, args arguments) any {
	if name != "contexts" {
		return errUnknownField
	}
	// Unlike REST, the rollup keeps check runs that newer ones of their name have replaced.
	contexts := each(c.checksOn[plumbing.Hash(n)], func(run *Check) node {
		return record{"CheckRun", fields{
			"id": nodeID("CR", run.ID), "databaseId": run.ID, "name": run.Name, "externalId": run.ExternalID, "status": strings.ToUpper(run.Status), "startedAt": run.StartedAt,
			"conclusion": orNull(strings.ToUpper(run.Conclusion)),
			"checkSuite": record{"CheckSuite", fields{"app": c.appNode(run.App), "workflowRun": c.workflowRunNode(run)}},
		}}
	})
	contexts = append(contexts, each(c.latestStatuses(plumbing.Hash(n)), contextNode)...)
	return connect("StatusCheckRollupContextConnection", contexts, args, itself)
}

// appNode takes every App but that of Actions to be private.
func (c *call) appNode(slug string) any {
	if bot := slug + botSuffix; bot != ActionsBot && bot != c.who.login {
		return errForbiddenField
	}
	return record{"App", fields{"slug": slug}}
}

func itself(n node) node { return n }
