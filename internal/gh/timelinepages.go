package gh

import (
	"context"
	"slices"

	"github.com/shurcooL/githubv4"
)

const (
	// pageStep makes each page that is read by offset begin with the last item of the one before.
	pageStep = pageSize - 1
	// maxPagesAhead is twice the 2,500 comments at which GitHub closes a conversation.
	maxPagesAhead = 50
)

type timelinePage struct {
	connection[timelineNode]
	FilteredCount int
}

// timelinePage reads a page by its cursor or by its offset. The other is nil.
func (c *Client) timelinePage(ctx context.Context, number int, after *githubv4.String, skip *githubv4.Int) (timelinePage, error) {
	type reply struct {
		PullRequest struct {
			TimelineItems timelinePage `graphql:"timelineItems(first: 100, after: $after, skip: $skip, itemTypes: [ISSUE_COMMENT, LABELED_EVENT, PULL_REQUEST_REVIEW, BASE_REF_CHANGED_EVENT, AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT])"`
		} `graphql:"pullRequest(number: $number)"`
	}
	data, _, err := query[reply](ctx, c, "PullTimeline", variables{"number": githubv4.Int(number), "after": after, "skip": skip})
	return data.PullRequest.TimelineItems, err
}

// pagesAhead extends pages, which follow the first, to hold a timeline of so many items. It reads them side by side.
func (c *Client) pagesAhead(ctx context.Context, number int, pages []timelinePage, items int) ([]timelinePage, error) {
	needed := min((items-1)/pageStep, maxPagesAhead)
	if items <= pageSize || needed <= len(pages) {
		return pages, nil
	}
	all := slices.Concat(pages, make([]timelinePage, needed-len(pages)))
	group, ctx := newGroup(ctx)
	for i := len(pages); i < needed; i++ {
		group.Go(func() (err error) {
			all[i], err = c.timelinePage(ctx, number, nil, new(githubv4.Int((i+1)*pageStep)))
			return err
		})
	}
	return all, group.Wait()
}

// timelineNodes returns the whole timeline. Cursors come one after another, so it tries offsets first.
func (c *Client) timelineNodes(ctx context.Context, number int, first timelinePage, ahead []timelinePage) ([]timelineNode, error) {
	if first.PageInfo.HasNextPage {
		ahead, err := c.pagesAhead(ctx, number, ahead, first.FilteredCount)
		if nodes, whole := stitch(first.Nodes, ahead); whole || err != nil {
			return nodes, err
		}
	}
	return first.all(func(after *githubv4.String) (connection[timelineNode], error) {
		page, err := c.timelinePage(ctx, number, after, nil)
		return page.connection, err
	})
}

// stitch joins pages that overlap by one item. A comment that is deleted between two reads
// shifts the offsets and could hide a command, so the result counts only if every overlap matches.
func stitch(nodes []timelineNode, ahead []timelinePage) (_ []timelineNode, whole bool) {
	for _, page := range ahead {
		if len(nodes) == 0 || len(page.Nodes) == 0 {
			break
		}
		if overlap := page.Nodes[0].ID; overlap == "" || overlap != nodes[len(nodes)-1].ID {
			break
		}
		nodes = append(nodes, page.Nodes[1:]...)
		if len(page.Nodes) < pageSize && !page.PageInfo.HasNextPage {
			return nodes, true
		}
	}
	return nil, false
}
