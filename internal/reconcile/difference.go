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

// difference is the writes that make GitHub show a decision, less the comment, which links to what the pass makes.
// All but the statuses report what the record holds, so it is stored first.
type difference struct {
	statuses  []write
	checks    []gh.Update
	reactions []gh.Update
	// answers are the replies, each with its acknowledgement, and the removals of labels and of spare comments.
	answers []write
}

// idle reports whether a pass would write nothing at all.
func (r *Reconciler) idle(v *view, d *difference) bool {
	writes := len(d.statuses) + len(d.checks) + len(d.reactions) + len(d.answers)
	return writes == 0 && !v.Changed && v.Advance == nil && len(r.commentUpdates(v)) == 0
}

func (r *Reconciler) difference(ctx context.Context, v *view) (_ *difference, err error) {
	d := &difference{}
	if d.statuses, err = r.statusWrites(r.viewerFrom(ctx, v), v); err != nil {
		return nil, err
	}
	if d.checks, err = r.endOldChecks(ctx, v); err != nil {
		return nil, err
	}
	if v.Pull.Closed {
		d.checks = append(d.checks, v.endUnwanted(nil)...)
	} else if v.Record != nil {
		d.checks = append(d.checks, r.checkUpdates(v)...)
	}
	d.answers, d.reactions = r.answerWrites(v)
	d.answers = append(d.answers, r.threadWrites(v)...)
	for i, comment := range v.mainComments() {
		if i > 0 || !v.hasComment() {
			d.answers = append(d.answers, func(ctx context.Context) error { return r.GitHub.DeleteComment(ctx, comment.ID) })
		}
	}
	return d, nil
}

func (r *Reconciler) shown(v *view) checks.Pull {
	posted := map[string]bool{}
	for _, run := range v.pull.Checks {
		posted[run.Name] = v.owns(run)
	}
	return checks.Pull{
		State: v.State, Status: v.Status, Sequence: v.Record.Sequence,
		Tree: v.content.tree, Elsewhere: v.elsewhere, Posted: posted, Links: v.links(),
		ActionOnly: r.ActionOnly, LandingsStartNoCI: r.ActionOnly && r.Lander == nil,
		Shared: v.commit, MissesEvents: r.ActionOnly && v.conflicts(),
	}
}

// conflicts reports whether the head conflicts with the base. GitHub works that out anew
// whenever the base moves, and until it has, what the comment says of this head stands.
func (v *view) conflicts() bool {
	noted := func(c gh.Comment) bool { return strings.Contains(c.Body, checks.ConflictNote(v.Pull)) }
	return v.pull.Mergeable == gh.Conflicting || v.pull.Mergeable == gh.MergeableUnknown && slices.ContainsFunc(v.pull.Own, noted)
}

func (r *Reconciler) checkUpdates(v *view) []gh.Update {
	latest := map[string]gh.CheckRun{}
	for _, run := range v.pull.Checks {
		latest[run.Name] = run
	}
	wanted := r.shown(v).Checks()
	updates := v.endUnwanted(wanted)
	mayReplace := v.postedSequence() < v.Record.Sequence && v.commit.DecidedBy == 0
	for _, check := range wanted {
		run := latest[check.Name]
		// A commit shows one check of each name. One that belongs to another pull request on this commit
		// is replaced only when the record changes, or the two would overwrite each other for ever.
		owner := checks.PullOf(run.ExternalID)
		foreign := owner != v.Pull.Number && slices.Contains(v.pull.Sharers, owner)
		if run.ExternalID == check.ExternalID() || foreign && !mayReplace {
			continue
		}
		if run.Completed || foreign {
			// A completed run cannot start again, and its annotations cannot be taken back.
			run.NodeID = ""
		}
		updates = append(updates, v.pull.Repository.PutCheck(v.pull.Head, run.NodeID, check))
	}
	return updates
}

// mainComments returns the one comment, followed by any copies that a race or a lost reply has left.
func (v *view) mainComments() []gh.Comment {
	return slices.DeleteFunc(slices.Clone(v.pull.Own), func(c gh.Comment) bool {
		_, marked := checks.CommentSequence(c.Body)
		return !marked
	})
}

// hasComment reports whether the pull request should have the one comment.
func (v *view) hasComment() bool {
	exists := len(v.mainComments()) > 0
	if v.Pull.Closed {
		return exists
	}
	return v.Record != nil || v.Status.Outcome == gate.Broken && (exists || mayHoldPlan(v.pull, v.Config))
}

// commentUpdates returns the write of the one comment, if it needs one.
func (r *Reconciler) commentUpdates(v *view) []gh.Update {
	if !v.hasComment() {
		return nil
	}
	var posted gh.Comment
	if own := v.mainComments(); len(own) > 0 {
		posted = own[0]
	}
	var body string
	switch {
	case v.Pull.Closed:
		body = checks.ClosedComment(posted.Body, v.pull.Merged)
	case v.Record != nil:
		body = r.shown(v).Comment()
	default:
		body = checks.BrokenComment(v.Status, v.postedSequence())
	}
	if body == posted.Body {
		return nil
	}
	return []gh.Update{v.pull.PutComment(posted.NodeID, body)}
}

// answerWrites replies to commands and acknowledges them. The acknowledgement comes last, and a
// command that has it is never answered again. A reaction that follows no reply is returned apart.
func (r *Reconciler) answerWrites(v *view) (writes []write, reactions []gh.Update) {
	if v.Status.Outcome == gate.Broken {
		return nil, nil
	}
	answer := func(event, reply string, acknowledge write) {
		if slices.ContainsFunc(v.pull.Own, func(c gh.Comment) bool { return strings.HasSuffix(c.Body, checks.ReplyMarker(event)) }) {
			reply = ""
		}
		if reply != "" || acknowledge != nil {
			writes = append(writes, r.answer(v.Pull.Number, reply, acknowledge))
		}
	}
	react := func(event, reply string, reaction gh.Update) {
		if reply == "" {
			reactions = append(reactions, reaction)
			return
		}
		answer(event, reply, func(ctx context.Context) error {
			_, err := r.GitHub.Show(ctx, v.pull.Repository, []gh.Update{reaction})
			return err
		})
	}
	if v.Record == nil {
		reply := checks.NoPlanReply()
		for _, comment := range v.pull.Unanswered {
			react(checks.NoPlanEvent, reply, gh.React(comment, "confused"))
			reply = ""
		}
		if len(v.pull.InReviews) > 0 {
			answer(checks.NoPlanEvent, reply, nil)
		}
		return writes, reactions
	}

	given := map[string][]ledger.Command{}
	for _, c := range v.Record.Commands {
		given[c.Event] = append(given[c.Event], c)
	}
	for _, event := range v.pull.Events {
		if comment, unanswered := v.pull.Unanswered[event.ID]; unanswered && len(given[event.ID]) > 0 {
			react(event.ID, checks.Reply(given[event.ID]), gh.React(comment, checks.Reaction(given[event.ID])))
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
	return writes, reactions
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
