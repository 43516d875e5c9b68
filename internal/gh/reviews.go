package gh

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"

	"planlane/checks"

	"github.com/google/go-github/v66/github"
)

// DiffLines holds, by path, the runs of new lines that a diff shows.
type DiffLines map[string][]lineRun

type lineRun struct{ first, count int }

// Has reports whether the diff shows the line. A nil DiffLines shows none.
func (d DiffLines) Has(path string, line int) bool {
	return slices.ContainsFunc(d[path], func(run lineRun) bool { return run.first <= line && line < run.first+run.count })
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -[\d,]+ \+(\d+)(?:,(\d+))? @@`)

// DiffLines returns the lines on which a review of head may comment. GitHub gives none for a large file, or past ComparedFiles.
func (c *Client) DiffLines(ctx context.Context, base, head string) (DiffLines, error) {
	reply, _, err := c.rest.Repositories.CompareCommits(ctx, c.owner, c.name, base, head, &github.ListOptions{PerPage: 1})
	if err != nil {
		return nil, err
	}
	lines := DiffLines{}
	for _, file := range reply.Files {
		for _, hunk := range hunkHeader.FindAllStringSubmatch(file.GetPatch(), -1) {
			first, _ := strconv.Atoi(hunk[1])
			count, _ := strconv.Atoi(cmp.Or(hunk[2], "1"))
			lines[file.GetFilename()] = append(lines[file.GetFilename()], lineRun{first, count})
		}
	}
	return lines, nil
}

// PostReview submits a review with all its comments, in one request. GitHub takes all of it or none.
func (c *Client) PostReview(ctx context.Context, pull int, review checks.Review) error {
	request := &github.PullRequestReviewRequest{CommitID: &review.Commit, Body: &review.Body, Event: new("COMMENT")}
	for _, comment := range review.Comments {
		request.Comments = append(request.Comments, &github.DraftReviewComment{Path: &comment.Path, Line: &comment.Line, Side: new("RIGHT"), Body: &comment.Body})
	}
	_, _, err := c.rest.PullRequests.CreateReview(ctx, c.owner, c.name, pull, request)
	return err
}
