package checks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"planlane/engine/escape"
	"planlane/engine/ledger"
)

// Links finds a pull request's pages on GitHub. The zero value links nowhere.
type Links struct {
	// Repository is the address of the repository's own page.
	Repository string
	Head       string
	// Checks holds the id of each of the head's check runs, by name. If it is nil, a link leads to the list of them all.
	Checks map[string]int64
	// Dispatched holds, by order, the run that was started for it just now, which the ledger does not know yet.
	Dispatched map[string]int64
}

// link is Markdown, or "" if there is no such page.
func (l Links) link(text, path string, id int64) string {
	if l.Repository == "" || id == 0 {
		return ""
	}
	return fmt.Sprintf("[%s](%s/%s/%d)", text, l.Repository, path, id)
}

// check links to a check run itself. GitHub's list of checks can hide those that a workflow's token made.
func (l Links) check(text, name string) string {
	if l.Checks == nil {
		return l.commit(text, l.Head+"/checks")
	}
	return l.link(text, "runs", l.Checks[name])
}

// otherChecks is a paragraph that links each check which the comment does not yet, or "".
func (l Links) otherChecks(comment string) string {
	var links []string
	for _, name := range slices.Sorted(maps.Keys(l.Checks)) {
		if !strings.Contains(comment, strings.TrimPrefix(l.check("", name), "[]")) {
			links = append(links, l.check(escape.Phrase(strings.TrimPrefix(name, "planlane / ")), name))
		}
	}
	if len(links) == 0 {
		return ""
	}
	return "**Other checks:** " + strings.Join(links, ", ")
}

func (l Links) run(text string, id int64) string { return l.link(text, "actions/runs", id) }

func (l Links) commit(text, commit string) string {
	if l.Repository == "" {
		return ""
	}
	return fmt.Sprintf("[%s](%s/commit/%s)", text, l.Repository, commit)
}

// liveLog links to the run of an open order.
func (l Links) liveLog(order *ledger.Order) string {
	return l.run("live log", cmp.Or(order.RunID, l.Dispatched[order.ID]))
}

// liveLogOf also names the lane's job, where the run has several. GitHub gives a job no address until it has started.
func (l Links) liveLogOf(order *ledger.Order, lane string) string {
	link := l.liveLog(order)
	job := jobOf(order, lane)
	if link == "" || job < 0 || len(order.Matrix()) < 2 || !slices.Contains(order.ToRun(job), lane) {
		return link
	}
	return fmt.Sprintf("%s in job `lane (%d)`", link, job)
}

// transcript links to the run in which a model worked on the lane. Its page holds each job's transcript.
func (l Links) transcript(order *ledger.Order, lane string) string {
	job := jobOf(order, lane)
	if job >= 0 && !slices.Contains(order.ToRun(job), lane) {
		return l.run("Transcript", order.ReusedFor(job).RunID)
	}
	return l.run("Transcript", order.RunID)
}

// jobOf returns the index of the order's job that has the lane, or -1.
func jobOf(order *ledger.Order, lane string) int {
	return slices.IndexFunc(order.Jobs(), func(job []string) bool { return slices.Contains(job, lane) })
}

// withLinks puts those of the links that there are after a line.
func withLinks(line string, links ...string) string {
	for _, link := range links {
		if link != "" {
			line = strings.TrimSuffix(line, ".") + " · " + link
		}
	}
	return line
}
