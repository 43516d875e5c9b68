package local

import (
	"context"
	"fmt"
	"slices"
	"time"

	"planlane/catalog/config"
	"planlane/engine"
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/run"
	"planlane/engine/state"
)

// decide loads a snapshot with these new commands, and has the engine decide. It stores nothing.
func (h *Host) decide(ctx context.Context, commands []command.Command) (_ *engine.Decision, err error) {
	s := &engine.Snapshot{
		Facts: state.Facts{
			Pull:   state.Pull{Number: noPull, Local: true, Author: person, Branch: h.branch, Head: h.head.id},
			Config: h.config,
			People: map[string]state.Person{person: {Role: config.RoleAdmin}},
		},
		Record: h.record,
		// With a Diff of its own, each commit that Planlane did not make starts a revision.
		Head: ledger.Head{Commit: h.head.id, MergeBase: h.start.Base, Diff: h.head.id},
		Tree: h.head.Tree,
	}
	if h.head.report.Status != plan.NotAPlan {
		s.Plans = []*plan.Report{h.head.report}
	}
	reader := h.reader(ctx)
	if s.Runs, err = h.loadRuns(reader, s.Pull); err != nil {
		return nil, err
	}
	// A command answers only what ended before it.
	s.Now = now()
	s.CommentWrittenAt = s.Now
	s.Buried = h.isBuried()
	s.ChangedSince = h.changedSince(reader, s.Now)
	if len(commands) > 0 {
		// Like a button on a check, the person's word holds for the one revision that they saw.
		s.Events = []command.Event{{
			ID: fmt.Sprint("local-", h.commandCount()), Via: command.ViaButton, Actor: person, At: s.Now,
			Commands: commands, Commit: h.head.id, Revision: h.revision,
		}}
	}
	return engine.Decide(s), nil
}

func now() time.Time { return time.Now().UTC() }

func (h *Host) commandCount() int {
	if h.record == nil {
		return 0
	}
	return len(h.record.Commands)
}

// isBuried reports whether an open order's landing is on the branch, under later commits.
func (h *Host) isBuried() bool {
	return h.record != nil && slices.ContainsFunc(h.record.OpenOrders(), func(o *ledger.Order) bool {
		movedOn := o.Landing != "" && h.head.id != o.Landing && h.head.id != o.Parent()
		return movedOn && h.repository.Contains(h.head.id, o.Landing)
	})
}

// loadRuns tells the engine of the run of each order that is open, or has yet to be billed.
func (h *Host) loadRuns(reader run.Reader, pull state.Pull) (runs map[string]*engine.Run, err error) {
	runs = map[string]*engine.Run{}
	if h.record == nil {
		return runs, nil
	}
	for _, order := range h.record.Unbilled() {
		// Each job that starts leaves its account, so nothing is charged by its time.
		account := &run.Account{Ran: map[string]time.Duration{}}
		if account.Results, err = h.files.results(order.RunID, run.Artifacts(order)); err != nil {
			return nil, err
		}
		runs[order.ID] = &engine.Run{ID: order.RunID, EndedAt: order.EndedAt, Account: account}
	}
	for id, order := range atWork(h.record) {
		loaded := &engine.Run{ID: id}
		runs[order.ID] = loaded
		if loaded.EndedAt, err = h.runs[order.ID].end(); err != nil {
			return nil, err
		}
		if !loaded.EndedAt.IsZero() {
			if loaded.Finished, err = reader.Finished(order, id, pull); err != nil {
				return nil, err
			}
		}
	}
	return runs, nil
}

func (h *Host) reader(ctx context.Context) run.Reader {
	return run.Reader{Results: h.files.results, Moved: func(from, to string) (map[string]bool, error) {
		paths, err := h.store.Changed(ctx, from, to)
		moved := map[string]bool{}
		for _, path := range paths {
			moved[path] = true
		}
		return moved, err
	}}
}

// changedSince reads what the person has changed under work that has yet to land. If git has dropped its commit, that work is done again.
func (h *Host) changedSince(reader run.Reader, now time.Time) map[string]map[string]bool {
	changed := map[string]map[string]bool{}
	if h.record == nil {
		return changed
	}
	for _, commit := range state.CommitsOfUnlandedWork(h.record, h.head.id, now) {
		if paths, err := reader.Moved(commit, h.head.id); err == nil {
			changed[commit] = paths
		}
	}
	return changed
}
