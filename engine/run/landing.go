package run

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"planlane/engine/dialect"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/state"
	"planlane/engine/summary"
	"planlane/engine/wording"
)

// Landing is the commit that a passed order becomes.
type Landing struct {
	Parent  string
	Message string
	// Changes are the lanes' files and the ticked plan. A change with no mode keeps the file's.
	Changes []ledger.Change
}

// WithModes returns the changes with a mode for each. modeOf gives a path's in the parent, or "".
func (l *Landing) WithModes(modeOf func(path string) string) []ledger.Change {
	changes := slices.Clone(l.Changes)
	for i, change := range changes {
		if change.Mode == "" || change.Deleted {
			changes[i].Mode = cmp.Or(modeOf(change.Path), ledger.ModeFile)
		}
	}
	return changes
}

// A commit message can mention people, close issues and skip CI, so only plain words from a plan go into it.
var notPlain = regexp.MustCompile(`[^\pL\pN._-]+`)

// Lands reports whether an order that has passed has anything to commit. A fix may only rebut a finding or correct a command.
func Lands(order *ledger.Order, results *Finished) bool {
	if order.Kind() == ledger.KindFix {
		return len(results.job(order, 0).Changes) > 0
	}
	return order.Kind() == ledger.KindWave || len(order.MarksDone()) > 0
}

// Land composes, on the head, the landing of an order that Judge has passed.
func Land(s *state.State, tree *plan.Tree, order *ledger.Order, results *Finished) (*Landing, error) {
	ids := order.MarksDone()
	if order.Is(ledger.KindWave) {
		ids = order.LaneIDs()
	}
	planFiles, err := editPlan(s, tree, order, ids)
	if err != nil {
		return nil, err
	}
	landing := &Landing{Parent: s.Pull.Head, Message: message(s, order, ids)}
	for job := range order.Jobs() {
		landing.Changes = append(landing.Changes, results.job(order, job).Changes...)
	}
	for _, change := range landing.Changes {
		if _, taken := planFiles[change.Path]; taken {
			return nil, fmt.Errorf("a lane wrote %s, which records the plan's progress", change.Path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(planFiles)) {
		landing.Changes = append(landing.Changes, ledger.Change{Path: name, Content: planFiles[name]})
	}
	return landing, nil
}

// editPlan returns the plan's files with these lanes marked done or, for a summary, with that added. It notes the summary's hash in its order.
func editPlan(s *state.State, tree *plan.Tree, order *ledger.Order, done []string) (map[string][]byte, error) {
	work, isSummary := order.Work.(ledger.Summary)
	if !isSummary {
		return dialect.Tick(tree, s.Plan.Plan, done)
	}
	markdown := summary.Of(s).Markdown()
	work.Hash = dialect.SummaryHash(markdown)
	order.Work = work
	return dialect.Summarize(tree, s.Plan.Plan, markdown)
}

func message(s *state.State, order *ledger.Order, ids []string) string {
	var models []string
	for _, lane := range order.Lanes {
		if lane.Usage.Observed != "" && !slices.Contains(models, lane.Usage.Observed) {
			models = append(models, lane.Usage.Observed)
		}
	}
	if order.Kind() == ledger.KindFix {
		ids = order.Jobs()[0]
	}
	trailers := trailer("Order", order.ID) + trailer("Lanes", plain(ids...)...) + trailer("Models", plain(models...)...) +
		trailer("Approved-By", s.Approvals.OfRevision...) + trailer("Base", cmp.Or(s.Landed.Base, s.Pull.Head))
	return s.Config.Commits.Message(Slug(order.Plan), subject(order, wording.List(plain(ids...))), trailers)
}

// trailer is "" if there is no value.
func trailer(key string, values ...string) string {
	if value := strings.Join(values, ", "); value != "" {
		return fmt.Sprintf("Planlane-%s: %s\n", key, value)
	}
	return ""
}

// Slug names a plan in a commit's subject. One that Planlane wrote is named by its folder.
func Slug(name string) string {
	if folder := path.Base(path.Dir(name)); path.Base(name) == "plan.json" && !strings.HasPrefix(folder, ".") {
		return plain(folder)[0]
	}
	return plain(strings.TrimPrefix(strings.TrimSuffix(path.Base(name), path.Ext(name)), "plan-"))[0]
}

func subject(order *ledger.Order, lanes string) string {
	switch round := order.Round(); {
	case order.Kind() == ledger.KindWave:
		return fmt.Sprintf("Wave %d complete — %s", order.WaveNumber(), lanes)
	case order.Is(ledger.KindSummary):
		return "Completion summary"
	case !order.Is(ledger.KindFix):
		return "Done by hand — " + lanes
	case order.Fix().Requested:
		return "Requested fixes"
	case round == nil:
		return "Verification fixes — " + lanes
	case round.Final:
		return fmt.Sprintf("Final review fixes — round %d", round.Number)
	}
	return fmt.Sprintf("Wave %d fixes — round %d", order.WaveNumber(), order.Round().Number)
}

func plain(words ...string) []string {
	cleaned := make([]string, len(words))
	for i, word := range words {
		cleaned[i] = notPlain.ReplaceAllString(sanitize(word, maxLineBytes), "-")
	}
	return cleaned
}
