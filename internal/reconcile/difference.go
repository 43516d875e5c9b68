package reconcile

import (
	"context"
	"slices"
	"strings"

	"planlane/checks"
	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/internal/gh"
)

// A write is one change on GitHub, of one request or of a few in order.
type write func(context.Context) error

// difference is the writes that make GitHub show a decision.
type difference struct {
	// statusWrites set the status and the checks.
	statusWrites []write
	// commentWrites are the replies, reactions and label removals. They report what the record holds, so it is stored first.
	commentWrites []write
	// mainComment returns the writes of the one comment. Call it last: it links to the checks and runs that the pass has made.
	mainComment func() []write
}

// idle reports whether a pass would write nothing at all.
func (d *difference) idle(v *view) bool {
	return len(d.statusWrites)+len(d.commentWrites) == 0 && !v.Changed && v.Advance == nil && len(d.mainComment()) == 0
}

func (r *Reconciler) difference(ctx context.Context, v *view) (*difference, error) {
	d := &difference{}
	status, link, err := r.commitStatus(ctx, v)
	if err != nil {
		return nil, err
	}
	if status.State != "" && status != v.pull.Status {
		d.statusWrites = append(d.statusWrites, func(ctx context.Context) error { return r.GitHub.PostStatus(ctx, v.pull.Head, status, link) })
	}
	if v.Pull.Closed {
		d.statusWrites = append(d.statusWrites, r.endUnwanted(v, nil)...)
	} else if v.Record != nil {
		d.statusWrites = append(d.statusWrites, r.checkWrites(v)...)
	}
	d.commentWrites = r.answerWrites(v)
	d.mainComment = func() []write { return r.mainCommentWrites(v) }
	return d, nil
}

func (r *Reconciler) shown(v *view) checks.Pull {
	posted := map[string]bool{}
	for _, run := range v.pull.Checks {
		posted[run.Name] = checks.PullOf(run.ExternalID) == v.Pull.Number
	}
	return checks.Pull{
		State: v.State, Status: v.Status, Sequence: v.Record.Sequence,
		Tree: v.content.tree, Elsewhere: v.elsewhere, Posted: posted, Links: v.links(),
		ActionOnly: r.ActionOnly, LandingsStartNoCI: r.ActionOnly && r.Lander == nil,
	}
}

func (r *Reconciler) checkWrites(v *view) []write {
	latest := map[string]gh.CheckRun{}
	for _, run := range v.pull.Checks {
		latest[run.Name] = run
	}
	wanted := r.shown(v).Checks()
	writes := r.endUnwanted(v, wanted)
	for _, check := range wanted {
		run := latest[check.Name]
		// A commit shows one check of each name. One that belongs to another pull request on this commit
		// is replaced only when the record changes, or the two would overwrite each other for ever.
		owner := checks.PullOf(run.ExternalID)
		foreign := owner != v.Pull.Number && slices.Contains(v.pull.Sharers, owner)
		if run.ExternalID == check.ExternalID() || foreign && !v.Changed {
			continue
		}
		if run.Completed || foreign {
			// A completed run cannot start again, and its annotations cannot be taken back.
			run.ID = 0
		}
		writes = append(writes, func(ctx context.Context) error {
			id, err := r.GitHub.PutCheck(ctx, v.pull.Head, run.ID, check)
			v.made.noteCheck(check.Name, id)
			return err
		})
	}
	return writes
}

func (r *Reconciler) mainCommentWrites(v *view) []write {
	own := slices.DeleteFunc(slices.Clone(v.pull.Own), func(c gh.Comment) bool {
		_, marked := checks.CommentSequence(c.Body)
		return !marked
	})
	var body string
	switch {
	case v.Pull.Closed && len(own) > 0:
		body = checks.ClosedComment(own[0].Body, v.pull.Merged)
	case v.Pull.Closed:
		return nil
	case v.Record != nil:
		body = r.shown(v).Comment()
	case v.Status.Outcome == gate.Broken && (len(own) > 0 || mayHoldPlan(v.pull, v.Config)):
		body = checks.BrokenComment(v.Status, v.postedSequence())
	}
	var writes []write
	for i, comment := range own {
		switch {
		case i > 0 || body == "":
			writes = append(writes, func(ctx context.Context) error { return r.GitHub.DeleteComment(ctx, comment.ID) })
		case comment.Body != body:
			writes = append(writes, func(ctx context.Context) error { return r.GitHub.EditComment(ctx, comment.ID, body) })
		}
	}
	if len(own) == 0 && body != "" {
		writes = append(writes, func(ctx context.Context) error { return r.GitHub.CreateComment(ctx, v.Pull.Number, body) })
	}
	return writes
}

// answerWrites replies to commands and acknowledges them. The acknowledgement
// comes last, and a command that has it is never answered again.
func (r *Reconciler) answerWrites(v *view) []write {
	if v.Status.Outcome == gate.Broken {
		return nil
	}
	var writes []write
	answer := func(event, reply string, acknowledge write) {
		if slices.ContainsFunc(v.pull.Own, func(c gh.Comment) bool { return strings.HasSuffix(c.Body, checks.ReplyMarker(event)) }) {
			reply = ""
		}
		if reply != "" || acknowledge != nil {
			writes = append(writes, r.answer(v.Pull.Number, reply, acknowledge))
		}
	}
	react := func(comment int64, reaction string) write {
		return func(ctx context.Context) error { return r.GitHub.React(ctx, comment, reaction) }
	}
	if v.Record == nil {
		reply := checks.NoPlanReply()
		for _, comment := range v.pull.Unanswered {
			answer(checks.NoPlanEvent, reply, react(comment, "confused"))
			reply = ""
		}
		if len(v.pull.InReviews) > 0 {
			answer(checks.NoPlanEvent, reply, nil)
		}
		return writes
	}

	given := map[string][]ledger.Command{}
	for _, c := range v.Record.Commands {
		given[c.Event] = append(given[c.Event], c)
	}
	for _, event := range v.pull.Events {
		if comment, unanswered := v.pull.Unanswered[event.ID]; unanswered && len(given[event.ID]) > 0 {
			answer(event.ID, checks.Reply(given[event.ID]), react(comment, checks.Reaction(given[event.ID])))
		}
	}
	for _, event := range v.pull.InReviews {
		answer(event, checks.ReplyInWords(given[event]), nil)
	}
	for _, label := range v.pull.Labels {
		if c, ours := command.ParseLabel(label); ours {
			event := v.pull.LastLabelled[c.Verb]
			answer(event, checks.Reply(given[event]), func(ctx context.Context) error { return r.GitHub.RemoveLabel(ctx, v.Pull.Number, label) })
		}
	}
	answered := map[string]bool{}
	for _, click := range v.clicks {
		if !answered[click.ID] {
			answer(click.ID, checks.Reply(given[click.ID]), nil)
		}
		answered[click.ID] = true
	}
	return writes
}

func (r *Reconciler) answer(pull int, reply string, acknowledge write) write {
	return func(ctx context.Context) (err error) {
		if reply != "" {
			err = r.GitHub.CreateComment(ctx, pull, reply)
		}
		if err == nil && acknowledge != nil {
			err = acknowledge(ctx)
		}
		return err
	}
}
