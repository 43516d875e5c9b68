package fakegithub

import (
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

const mergeQueueBot = "github-merge-queue" + botSuffix

// QueueEntry is a pull request in a merge queue. Its Commit, on Branch, merges
// it and the entries before it into the base branch.
type QueueEntry struct {
	Pull           int
	Commit, Branch string
	parent         string
}

// Enqueue adds an open pull request to the merge queue of its base branch.
func (p Person) Enqueue(number int) {
	p.onPull(number, func(sender string, pr *pull) {
		if pr.State == stateOpen && p.g.queuePosition(pr) < 0 {
			p.g.pullChanged(sender, pr, "enqueued", nil)
			p.g.addGroup(sender, pr)
		}
	})
}

// Dequeue takes a pull request out of its queue. Those behind it get new commits.
func (p Person) Dequeue(number int) { p.onPull(number, p.g.dequeue) }

// Queue returns the merge queue of a branch, in order.
func (g *GitHub) Queue(base string) []QueueEntry {
	defer g.lock()()
	return slices.Clone(g.queues[base])
}

func (g *GitHub) queuePosition(pr *pull) int {
	return slices.IndexFunc(g.queues[pr.Base], func(e QueueEntry) bool { return e.Pull == pr.Number })
}

func (g *GitHub) addGroup(sender string, pr *pull) {
	parent := g.revision(pr.Base)
	if queue := g.queues[pr.Base]; len(queue) > 0 {
		parent = g.revision(queue[len(queue)-1].Commit)
	}
	commit := g.mergeCommit(pr.Author, parent, pr)
	e := QueueEntry{pr.Number, commit.String(), fmt.Sprintf("gh-readonly-queue/%s/pr-%d-%s", pr.Base, pr.Number, parent), parent.String()}
	g.queues[pr.Base] = append(g.queues[pr.Base], e)
	g.moveRef(mergeQueueBot, branchRef(e.Branch), commit)
	g.groupChanged(sender, "checks_requested", pr.Base, e)
}

func (g *GitHub) dequeue(sender string, pr *pull) {
	position := g.queuePosition(pr)
	if position < 0 {
		return
	}
	dropped := slices.Clone(g.queues[pr.Base][position:])
	g.queues[pr.Base] = g.queues[pr.Base][:position]
	for _, e := range dropped {
		g.moveRef(mergeQueueBot, branchRef(e.Branch), plumbing.ZeroHash)
		g.groupChanged(sender, "destroyed", pr.Base, e)
	}
	g.pullChanged(sender, pr, "dequeued", fields{"reason": "MANUAL"})
	if _, exists := g.resolve(pr.Base); exists {
		for _, e := range dropped[1:] {
			g.addGroup(sender, must(g.pull(e.Pull)))
		}
	}
}

func (g *GitHub) groupChanged(sender, action, base string, e QueueEntry) {
	g.emit(Event{Name: "merge_group", Action: action, Sender: sender, Pull: e.Pull}, func() fields {
		return fields{"merge_group": fields{
			"head_sha": e.Commit, "head_ref": branchRef(e.Branch), "base_sha": e.parent, "base_ref": branchRef(base),
			"head_commit": g.simpleCommitJSON(g.revision(e.Commit)),
		}}
	})
}
