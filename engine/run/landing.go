package run

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"planlane/engine/dialect"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// Landing is the commit that a passed wave becomes.
type Landing struct {
	Parent  string
	Message string
	// Changes are the lanes' files and the ticked plan. A change with no mode keeps the file's.
	Changes []ledger.Change
}

// A commit message can mention people, close issues and skip CI, so only plain words from a plan go into it.
var notPlain = regexp.MustCompile(`[^\pL\pN._-]+`)

// Land composes the landing of an order that Judge has passed.
func Land(f *gate.Facts, tree *plan.Tree, order *ledger.Order, results Results) (*Landing, error) {
	ids, report := slices.Concat(order.Jobs...), f.Plan()
	ticked, err := dialect.Tick(tree, report.Plan, ids)
	if err != nil {
		return nil, err
	}
	landing := &Landing{Parent: order.Commit, Message: message(f, order, ids)}
	for job := range order.Jobs {
		landing.Changes = append(landing.Changes, results[ledger.LaneArtifact(job)].Changes...)
	}
	for _, change := range landing.Changes {
		if _, taken := ticked[change.Path]; taken {
			return nil, fmt.Errorf("a lane wrote %s, which records the plan's progress", change.Path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(ticked)) {
		landing.Changes = append(landing.Changes, ledger.Change{Path: name, Content: ticked[name]})
	}
	return landing, nil
}

func message(f *gate.Facts, order *ledger.Order, ids []string) string {
	var models []string
	for _, lane := range order.Lanes {
		if lane.Usage.Observed != "" && !slices.Contains(models, lane.Usage.Observed) {
			models = append(models, lane.Usage.Observed)
		}
	}
	slug := strings.TrimPrefix(strings.TrimSuffix(path.Base(order.Plan), path.Ext(order.Plan)), "plan-")
	var text strings.Builder
	fmt.Fprintf(&text, "plan(%s): Wave %d complete — %s\n\n", plain(slug)[0], order.Wave, gate.List(plain(ids...)))
	fmt.Fprintf(&text, "Planlane-Order: %s\n", order.ID)
	fmt.Fprintf(&text, "Planlane-Lanes: %s\n", strings.Join(plain(ids...), ", "))
	fmt.Fprintf(&text, "Planlane-Models: %s\n", strings.Join(plain(models...), ", "))
	fmt.Fprintf(&text, "Planlane-Approved-By: %s\n", strings.Join(gate.Approvers(f), ", "))
	return text.String()
}

func plain(words ...string) []string {
	cleaned := make([]string, len(words))
	for i, word := range words {
		cleaned[i] = notPlain.ReplaceAllString(kept(word, maxLineBytes), "-")
	}
	return cleaned
}
