package gh

import (
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/shurcooL/githubv4"

	"planlane/checks"
)

// QueueEntry is a pull request in a merge queue.
type QueueEntry struct {
	Pull int
	// Commit merges this entry and all before it. It is empty until GitHub makes it.
	Commit string
	Status checks.Status
}

// MergeQueue lists a branch's merge queue, as chains of entries that each build on the one before.
// There is more than one chain only while GitHub rebuilds the queue.
func (c *Client) MergeQueue(ctx context.Context, branch string) ([][]QueueEntry, error) {
	// GITHUB_TOKEN may not read the queue. The App does, as it must not trust a branch's name.
	if c.app == ActionsApp {
		return c.queueBranches(ctx, branch)
	}
	type node struct {
		Position    int
		PullRequest struct{ Number int }
		HeadCommit  statusNode
	}
	type reply struct {
		MergeQueue struct {
			Entries connection[node] `graphql:"entries(first: 100, after: $after)"`
		} `graphql:"mergeQueue(branch: $branch)"`
	}
	nodes, err := allPages(func(after *githubv4.String) (connection[node], error) {
		data, _, err := query[reply](ctx, c, "MergeQueue", variables{"branch": githubv4.String(branch), "after": after})
		return data.MergeQueue.Entries, err
	})
	slices.SortFunc(nodes, func(a, b node) int { return a.Position - b.Position })
	entries := make([]QueueEntry, len(nodes))
	for i, n := range nodes {
		entries[i] = QueueEntry{n.PullRequest.Number, n.HeadCommit.OID, c.status(n.HeadCommit)}
	}
	return [][]QueueEntry{entries}, err
}

// queueBranch is the last part of the name of an entry's branch: its pull request, and the commit that it builds on.
var queueBranch = regexp.MustCompile(`^pr-(\d+)-([0-9a-f]{40,})$`)

func (c *Client) queueBranches(ctx context.Context, branch string) ([][]QueueEntry, error) {
	type node struct {
		Name   string
		Target struct {
			statusNode `graphql:"... on Commit"`
		}
	}
	type reply struct {
		Refs connection[node] `graphql:"refs(refPrefix: $prefix, first: 100, after: $after)"`
	}
	prefix := githubv4.String("refs/heads/gh-readonly-queue/" + branch + "/")
	nodes, err := allPages(func(after *githubv4.String) (connection[node], error) {
		data, _, err := query[reply](ctx, c, "QueueBranches", variables{"prefix": prefix, "after": after})
		return data.Refs, err
	})
	var entries []QueueEntry
	parents := map[string]string{}
	for _, n := range nodes {
		if name := queueBranch.FindStringSubmatch(n.Name); name != nil {
			pull, _ := strconv.Atoi(name[1])
			entries = append(entries, QueueEntry{pull, n.Target.OID, c.status(n.Target.statusNode)})
			parents[n.Target.OID] = name[2]
		}
	}
	return chains(entries, parents), err
}

// chains returns, for each entry that no other builds on, the entries up to it.
func chains(entries []QueueEntry, parents map[string]string) (all [][]QueueEntry) {
	byCommit := map[string]QueueEntry{}
	builtOn := map[string]bool{}
	for _, entry := range entries {
		byCommit[entry.Commit] = entry
		builtOn[parents[entry.Commit]] = true
	}
	for _, last := range entries {
		if builtOn[last.Commit] {
			continue
		}
		var chain []QueueEntry
		// The length guards against names that form a loop.
		for entry := last; entry.Commit != "" && len(chain) < len(entries); entry = byCommit[parents[entry.Commit]] {
			chain = append(chain, entry)
		}
		slices.Reverse(chain)
		all = append(all, chain)
	}
	return all
}
