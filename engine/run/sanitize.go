package run

import (
	"maps"
	"slices"
	"strings"

	"planlane/catalog"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/state"
)

// What the ledger keeps of a result.
const (
	maxLineBytes     = 500
	maxEvidenceBytes = 2000
	maxFindings      = 200
	maxRulings       = 10 * plan.MaxLanes
	maxGradeBytes    = 100_000
	maxOutputs       = 20
	maxNotes         = 10
	// maxCorrections is more than one lane has commands.
	maxCorrections = 20
	// maxCount is far above any budget, and far below where a sum could overflow.
	maxCount = 1 << 40
)

// sanitize makes a job's text fit for a ledger that anyone who can read the repository can read.
func sanitize(text string, limit int) string {
	text = catalog.Redact(text[:min(len(text), 2*limit)])
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

func sanitizeLine(text string) string { return sanitize(text, maxLineBytes) }

func sanitizeList[T any](items []T, limit int, clean func(T) T) (list []T) {
	for _, item := range items[:min(len(items), limit)] {
		list = append(list, clean(item))
	}
	return list
}

func sanitizeFinding(x ledger.ReviewFinding) ledger.ReviewFinding {
	// A reviewer must not be able to put a new finding under the id of a waived one.
	x.ID = ""
	x.Lane = sanitizeLine(x.Lane)
	x.Severity = ledger.ReviewSeverity(sanitizeLine(string(x.Severity)))
	x.Path = sanitizeLine(x.Path)
	x.Title = sanitizeLine(x.Title)
	x.Evidence = sanitize(x.Evidence, maxEvidenceBytes)
	return x
}

func sanitizeUsage(u ledger.Usage) ledger.Usage {
	u.Model = sanitizeLine(u.Model)
	u.Requested = sanitizeLine(u.Requested)
	u.Observed = sanitizeLine(u.Observed)
	// A negative count would give budget back.
	u.Requests = max(u.Requests, 0)
	u.USD = min(max(u.USD, 0), maxCount)
	u.InputTokens = min(max(u.InputTokens, 0), maxCount)
	u.OutputTokens = min(max(u.OutputTokens, 0), maxCount)
	return u
}

func sanitizeLane(lane ledger.LaneRecord) ledger.LaneRecord {
	lane.Usage = sanitizeUsage(lane.Usage)
	lane.Problem = sanitizeLine(lane.Problem)
	lane.Cause = ledger.Cause(sanitizeLine(string(lane.Cause)))
	lane.Command = sanitize(lane.Command, maxEvidenceBytes)
	lane.Output = sanitize(lane.Output, ledger.MaxOutputBytes)
	lane.Summary = sanitize(lane.Summary, maxEvidenceBytes)
	lane.Seconds = min(max(lane.Seconds, 0), int(longestJob.Seconds()))
	lane.Deviations = sanitizeList(lane.Deviations, maxNotes, sanitizeLine)
	lane.Discoveries = sanitizeList(lane.Discoveries, maxNotes, sanitizeLine)
	lane.Unlisted = sanitizeList(lane.Unlisted, ledger.MaxChanges, sanitizeLine)
	lane.Added = sanitizeList(lane.Added, ledger.MaxUnlisted, sanitizeLine)
	lane.Missing = sanitizeList(lane.Missing, ledger.MaxUnlisted, sanitizeLine)
	lane.Excuse = sanitize(lane.Excuse, maxEvidenceBytes)
	lane.Rebuttal = sanitize(lane.Rebuttal, 2*maxEvidenceBytes)
	lane.Replies = sanitizeReplies(lane.Replies)
	lane.Corrections = sanitizeList(lane.Corrections, maxCorrections, sanitizeCorrection)
	if tests := lane.ChangedTests; tests != nil {
		lane.ChangedTests = &ledger.ChangedTests{
			Paths:   sanitizeList(tests.Paths, ledger.MaxUnlisted, sanitizeLine),
			Command: sanitizeLine(tests.Command),
			Output:  sanitize(tests.Output, ledger.MaxOutputBytes),
		}
	}
	if lane.Diff != nil {
		lane.Diff = sanitizeDiff(*lane.Diff)
	}
	return lane
}

func sanitizeDiff(diff ledger.Diff) *ledger.Diff {
	diff.Patch = sanitize(diff.Patch, 2*ledger.MaxPatchBytes)
	diff.MoreFiles = min(max(diff.MoreFiles, 0), ledger.MaxChanges)
	abridged := diff.Abridged(ledger.MaxPatchBytes)
	abridged.Files = sanitizeList(abridged.Files, ledger.MaxDiffFiles, func(file ledger.FileDiff) ledger.FileDiff {
		file.Path = sanitizeLine(file.Path)
		return file
	})
	return abridged
}

func sanitizeReplies(replies map[int]string) map[int]string {
	if len(replies) == 0 {
		return nil
	}
	clean := map[int]string{}
	for thread, reply := range replies {
		if thread >= 1 && thread <= ledger.MaxFixThreads {
			clean[thread] = sanitize(reply, maxEvidenceBytes)
		}
	}
	return clean
}

func sanitizeCorrection(correction ledger.Correction) ledger.Correction {
	correction.Why = sanitizeLine(correction.Why)
	return correction
}

// NewCorrections returns those of the records' corrections that can be made in turn.
func NewCorrections(report *plan.Report, records []ledger.LaneRecord) []ledger.Correction {
	var all []ledger.Correction
	for _, record := range records {
		all = append(all, sanitizeList(record.Corrections, maxCorrections, sanitizeCorrection)...)
	}
	return state.Applicable(report, all)
}

// sanitizeNeeds drops an answer that is too large, or an entry that is not plain ids. Their lanes then keep their places.
func sanitizeNeeds(needs map[string][]string) map[string][]string {
	const longestID = 100
	notPlain := func(id string) bool { return sanitize(id, longestID) != id }
	if len(needs) > rules.MaxReordered {
		return nil
	}
	needs = maps.Clone(needs)
	maps.DeleteFunc(needs, func(lane string, named []string) bool {
		return len(named) > rules.MaxReordered || notPlain(lane) || slices.ContainsFunc(named, notPlain)
	})
	return needs
}
