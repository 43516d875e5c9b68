package checks

import (
	"fmt"

	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// showDiff shows what a model changed for a lane in an order, and links to all of it.
func (p Pull) showDiff(body *page, order *ledger.Order, lane *ledger.LaneRecord) {
	var links []string
	if lane.Usage.Observed != "" {
		links = append(links, p.Links.transcript(order, lane.ID))
	}
	heading := "**Its changes**, which have not landed"
	if order.Landed() {
		heading = "**Its changes**"
		links = append(links, p.Links.commit("Commit "+wording.Short(order.Landing), order.Landing))
	}
	diff := lane.Diff
	if diff == nil {
		if line := withLinks("", links...); line != "" {
			body.block("**Its work**" + line)
		}
		return
	}
	body.block(withLinks(heading, links...))
	lines := wording.Each(diff.Files, fileLine)
	if diff.MoreFiles > 0 {
		lines = append(lines, "- … and "+wording.Count(diff.MoreFiles, "more file"))
	}
	body.lines(lines, maxPageBytes/4)
	if diff.Patch != "" {
		body.block(escape.Fence(diff.Patch, "diff"))
	}
	if diff.Cut {
		body.block("The diff goes on in the transcript.")
	}
}

func fileLine(file ledger.FileDiff) string {
	if file.Binary {
		return "- " + escape.Name(file.Path) + " binary"
	}
	return fmt.Sprintf("- %s +%d −%d", escape.Name(file.Path), file.Added, file.Removed)
}
