package state

import (
	"regexp"
	"slices"
	"time"

	"planlane/catalog/config"
	"planlane/engine/ledger"
)

// ReviewThread is an unresolved thread of comments on the pull request's diff, as GitHub has it now.
type ReviewThread struct {
	ID       string
	Path     string
	Line     int
	Outdated bool
	// Comments has at least one. CutShort is set if there are earlier ones that were not read.
	Comments []ReviewComment
	CutShort bool
}

// ReviewComment is one comment in a ReviewThread.
type ReviewComment struct {
	ID int64
	// Author and Editor are empty unless they are people. Own is set on Planlane's comment, if nobody else has edited it.
	Author, Editor string
	Own            bool
	Text           string
	At, EditedAt   time.Time
}

// ThreadAuthors lists those whose rights decide which threads and comments a fix takes.
func (p Pull) ThreadAuthors() (logins []string) {
	for _, thread := range p.Threads {
		for _, comment := range thread.Comments {
			logins = append(logins, comment.Author, comment.Editor)
		}
	}
	return logins
}

// OpenThreads returns the threads on the code in which someone with write access has said something that no fix has dealt with.
// It leaves out the comments that were written after until, unless that is zero.
func (s *State) OpenThreads(until time.Time) (open []ledger.Thread) {
	dealtWith := map[int64]bool{}
	for _, request := range s.FixRequests {
		for _, thread := range request.Feedback.Threads {
			dealtWith[thread.LastComment] = dealtWith[thread.LastComment] || request.Passed()
		}
	}
	for _, thread := range s.Pull.Threads {
		onPlan := s.Plan != nil && slices.Contains(s.Plan.Plan.Sources, thread.Path)
		if onPlan || thread.CutShort || !s.isTrusted(thread.Comments[0]) {
			continue
		}
		if taken := s.trustedPart(thread, until); taken.LastComment != 0 && !dealtWith[taken.LastComment] {
			open = append(open, taken)
		}
	}
	return open
}

// isTrusted reports whether only Planlane, or people with write access, have had a hand in the comment.
func (s *State) isTrusted(comment ReviewComment) bool {
	writes := func(login string) bool { return s.People[login].Role >= config.RoleWrite }
	return comment.Own || writes(comment.Author) && (comment.EditedAt.IsZero() || writes(comment.Editor))
}

// quoteOrCode matches a quoted line, or else a block of code, which it captures.
var quoteOrCode = regexp.MustCompile("(?m)^[ \t]*>.*\n?|(^```(?s:.*?)^```)")

// withoutQuotes drops what GitHub's "Quote reply" repeats, which may be an outsider's words, with any that its page hides.
// The thread cannot tell whose they are, as the outsider may have deleted their comment.
func withoutQuotes(text string) string { return quoteOrCode.ReplaceAllString(text, "$1") }

func (s *State) trustedPart(thread ReviewThread, until time.Time) ledger.Thread {
	part := ledger.Thread{ID: thread.ID, Path: thread.Path, Line: thread.Line, Outdated: thread.Outdated}
	for _, comment := range thread.Comments {
		if !s.isTrusted(comment) {
			continue
		}
		if !until.IsZero() && comment.At.After(until) {
			break
		}
		if comment.EditedAt.After(part.EditedAt) {
			part.EditedAt = comment.EditedAt
		}
		part.Comments = append(part.Comments, ledger.ThreadComment{Author: comment.Author, Text: withoutQuotes(comment.Text)})
		if !comment.Own {
			part.LastComment = comment.ID
		}
	}
	return part
}
