package dialect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"planlane/engine/plan"
	"planlane/engine/plan/schedule"
)

// newOrder is an order that is to be written into a plan.
type newOrder struct {
	// waits holds, for each lane that has something to say, the lanes to add to its dependencies.
	waits map[*draft][]*draft
	// beside holds the earlier lanes that a silent lane speaks of and does not wait for. Once it states its needs, it would.
	beside map[*draft][]*draft
	waves  []plan.Wave
}

// orderWriter returns the edits that state an order in a format's own words.
type orderWriter func(r *reading, o newOrder) []edit

// WriteOrder writes the order of a reordered report into its plan, and returns the new content
// of each file that changes. A lane whose waits the format cannot name keeps its place.
func WriteOrder(tree *plan.Tree, reordered *plan.Report) (map[string][]byte, error) {
	r, _, err := readForEdit(tree, reordered.Plan, nil)
	switch {
	case err != nil:
		return nil, err
	case r.plan.NativeArtifact != "":
		return nil, fmt.Errorf("%w: it is derived from %s", ErrNoEdit, r.plan.NativeArtifact)
	case r.format.writeOrder == nil:
		return nil, fmt.Errorf("%w: an order is not written into a %s plan", ErrNoEdit, r.format.name)
	}
	wanted := schedule.NewGraph(reordered.Plan.Lanes)
	edits := r.format.writeOrder(r, newOrder{r.waitsToWrite(wanted, reordered.Reordering.Stated), r.namedInPassing(wanted), reordered.Waves})
	files, err := r.commit(change{edits: edits, intended: sameTask})
	if err != nil {
		return nil, err
	}
	if err := keepsWaits(wanted, Read(tree.With(files), r.plan.Path)); err != nil {
		return nil, err
	}
	return files, nil
}

// waitsToWrite gives a silent lane its direct waits, and one that states its needs only those that it lacks.
func (r *reading) waitsToWrite(wanted *schedule.Graph, stated map[string][]string) map[*draft][]*draft {
	waits := map[*draft][]*draft{}
	allDoneSoFar := true
	for i, direct := range wanted.DirectNeeds() {
		lane := r.lanes[i]
		allDoneSoFar = allDoneSoFar && lane.Done
		ids := slices.Concat(stated[lane.ID], wanted.IDs(direct))
		named := filter(r.lanes, func(other *draft) bool { return slices.Contains(ids, other.ID) })
		lacking := filter(named, func(other *draft) bool {
			return !other.Done && !slices.Contains(lane.DependsOn, other.ID) && !slices.Contains(lane.After, other.ID)
		})
		switch {
		case allDoneSoFar:
		case lane.Silent:
			waits[lane] = named
		case lane.StatesNeeds && len(lacking) > 0:
			waits[lane] = lacking
		}
	}
	return waits
}

func (r *reading) namedInPassing(wanted *schedule.Graph) map[*draft][]*draft {
	named := map[*draft][]*draft{}
	for i, follows := range wanted.Follows() {
		if lane := r.lanes[i]; lane.Silent {
			named[lane] = filter(r.earlierNamedIn(lane, lane.Text), func(other *draft) bool { return !other.Done && !follows[wanted.ByID[other.ID]] })
		}
	}
	return named
}

// keepsWaits fails if the written plan lets a lane start before one that it should wait for.
func keepsWaits(wanted *schedule.Graph, written *plan.Plan) error {
	got := schedule.NewGraph(written.Lanes)
	follows := got.Follows()
	for i, needs := range wanted.Needs {
		for _, need := range needs {
			isKept := follows[i][need] || got.SameJob(i, need) || got.Lanes[need].Done
			if !isKept {
				return fmt.Errorf("%w: it cannot say that lane %s waits for lane %s", ErrNoEdit, got.Lanes[i].ID, got.Lanes[need].ID)
			}
		}
	}
	return nil
}

// laneByLane is for the formats in which each lane states its own needs. write returns nil if it cannot name one of them.
func laneByLane(write func(r *reading, lane *draft, waits, beside []*draft) []edit) orderWriter {
	return func(r *reading, o newOrder) (edits []edit) {
		for _, lane := range r.lanes {
			if waits, isToWrite := o.waits[lane]; isToWrite {
				edits = append(edits, write(r, lane, waits, o.beside[lane])...)
			}
		}
		return edits
	}
}

func idsOf(lanes []*draft) (ids []string) {
	for _, lane := range lanes {
		ids = append(ids, lane.ID)
	}
	return ids
}

// quotedList is a list of ids in JSON, and in YAML too.
func quotedList(ids []string) string {
	var quoted []string
	for _, id := range ids {
		quoted = append(quoted, strconv.Quote(id))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
