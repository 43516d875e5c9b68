package local

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"planlane/engine/dialect"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/run"
)

// start is how this process finds the run. Nothing of it is stored until the person has agreed.
type start struct {
	origin
	// tip is where the branch was found, or "".
	tip string
	// userHead is the person's own HEAD.
	userHead string
	// resumes is set if the run goes on from the branch, and not from userHead.
	resumes bool
	// addsPlan is set if the head is a new commit, of the plan as the work tree has it.
	addsPlan bool
	stored   bool
}

// findStart sets the head: the person's HEAD or, if that would lose work, the branch. The plan on it is the work tree's.
func (h *Host) findStart(ctx context.Context, userHead string) error {
	tip, err := h.readBranch()
	if err != nil {
		return err
	}
	h.start = start{tip: tip, userHead: userHead}
	from, err := h.findEarlierRun()
	if err != nil {
		return err
	}
	digest := h.plan.Plan.Digest
	if from != nil && tip == from.First {
		// Nothing has landed, so a newer HEAD or plan is taken. The engine keeps the lanes' work that still fits.
		h.start.resumes = from.Digest == digest && from.Base == userHead
	} else {
		h.start.resumes = from != nil
	}

	if !h.start.resumes {
		if err := h.takePlan(ctx, userHead); err != nil {
			return err
		}
		h.start.origin = origin{Plan: h.plan.Plan.Path, Digest: digest, Base: userHead, First: h.head.id}
		return nil
	}
	h.start.origin = *from
	h.start.Digest = digest
	// The person may have rebased the branch, or merged their own into it.
	if base := h.repository.MergeBase(tip, userHead, from.Base); base != tip {
		h.start.Base = cmp.Or(base, from.Base)
	}
	if from.Digest == digest {
		return h.setHead(ctx, tip)
	}
	return h.takePlan(ctx, tip)
}

// readBranch returns the branch's tip, or "". It fails if moving the branch would change someone's work tree.
func (h *Host) readBranch() (string, error) {
	branch, err := h.repository.Branch(h.branch)
	if branch.CheckedOutIn != "" {
		return "", fmt.Errorf("%s is checked out in %s, and waves land on it\n  switch to another branch there, and run this again", h.branch, branch.CheckedOutIn)
	}
	return branch.Tip, err
}

// findEarlierRun loads the record, and returns the origin, of the run that the branch holds. A run whose branch was deleted or merged is over.
func (h *Host) findEarlierRun() (*origin, error) {
	tip := h.start.tip
	if tip == "" {
		return nil, nil
	}
	from, err := h.files.readOrigin()
	if err == nil {
		h.record, err = h.files.readRecord()
	}
	if err != nil {
		return nil, fmt.Errorf("the run kept in %s cannot be read: %w\n  merge or delete the branch %s, remove that folder, and run this again", h.files.dir, err, h.branch)
	}
	isOwn := from != nil && from.Plan == h.plan.Plan.Path
	stands := isOwn && (tip == from.First || tip == h.start.userHead)
	switch {
	case !stands && h.repository.Contains(h.start.userHead, tip):
		h.record = nil
		return nil, nil
	case !isOwn:
		return nil, fmt.Errorf("the branch %s has commits of its own, and no run of this plan here made it\n  merge, rename or delete it, and run this again", h.branch)
	}
	return from, nil
}

// takePlan makes the head a commit with the work tree's plan: the parent if that has it, or else a new one.
func (h *Host) takePlan(ctx context.Context, parent string) error {
	if err := h.setHead(ctx, parent); err != nil {
		return err
	}
	wanted := h.plan.Plan
	found := h.head.report.Plan
	sameTicks := slices.EqualFunc(found.Lanes, wanted.Lanes, func(a, b plan.Lane) bool { return a.Done == b.Done })
	if found.Digest == wanted.Digest && (sameTicks || h.start.resumes) {
		return nil
	}
	files, err := h.planFiles()
	if err != nil {
		return err
	}
	landing := run.Landing{Message: h.config.Commits.Message(run.Slug(wanted.Path), "Take the plan from the work tree", "")}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		landing.Changes = append(landing.Changes, ledger.Change{Path: name, Content: files[name]})
	}
	commit, err := h.store.Commit(ctx, parent, h.committer, landing.Message, landing.WithModes(h.head.Mode))
	if err != nil {
		return err
	}
	if err := h.setHead(ctx, commit); err != nil {
		return err
	}
	if h.head.report.Plan.Digest != wanted.Digest {
		return fmt.Errorf("%s has changed in more than the content of its files\n  commit it, delete any branch %s, and run this again", wanted.Path, h.branch)
	}
	h.start.addsPlan = true
	return nil
}

// planFiles returns the plan's files from the work tree, with those that it was made from. What is done on the branch stays ticked.
func (h *Host) planFiles() (map[string][]byte, error) {
	wanted := h.plan.Plan
	tree := h.repository.Tree()
	names := slices.Concat(wanted.Sources, wanted.Records, wanted.Inputs, []string{wanted.NativeArtifact})
	files := map[string][]byte{}
	for _, name := range names {
		// The plan check has loaded all that it read.
		if content, loaded := tree.Content[name]; loaded && tree.Kinds[name] == plan.File {
			files[name] = content
		}
	}
	if !h.start.resumes {
		return files, nil
	}

	doneTitles := map[string]string{}
	for _, lane := range h.head.report.Plan.Lanes {
		if lane.Done {
			doneTitles[lane.ID] = lane.Title
		}
	}
	var toTick []string
	related := len(doneTitles) == 0
	for _, lane := range wanted.Lanes {
		if title, done := doneTitles[lane.ID]; done && title == lane.Title {
			related = true
			if !lane.Done {
				toTick = append(toTick, lane.ID)
			}
		}
	}
	if !related {
		return nil, fmt.Errorf("%s holds the work of an earlier %s, none of whose finished lanes is in this one\n  merge, rename or delete the branch, and run this again", h.branch, wanted.Path)
	}
	ticked, err := dialect.Tick(tree, wanted, toTick)
	maps.Copy(files, ticked)
	return files, err
}

// storeStart puts the branch at the head. A crash after any of its steps leaves a run that findStart can take up.
func (h *Host) storeStart() error {
	if h.start.stored {
		return nil
	}
	if h.record == nil {
		if err := h.files.forget(); err != nil {
			return err
		}
	}
	isNew := h.record == nil && !h.start.resumes
	if isNew {
		// A branch with no origin would pass for someone else's.
		if err := h.files.writeOrigin(h.start.origin); err != nil {
			return err
		}
	}
	if h.start.tip != h.head.id {
		if err := h.moveBranch(h.start.tip, h.head.id); err != nil {
			return err
		}
	}
	h.start.stored = true
	if isNew {
		return nil
	}
	return h.files.writeOrigin(h.start.origin)
}

func (h *Host) moveBranch(from, to string) error {
	if _, err := h.readBranch(); err != nil {
		return err
	}
	return h.repository.MoveBranch(h.branch, from, to)
}
