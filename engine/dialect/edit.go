package dialect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"planlane/catalog/textfile"
	"planlane/engine/plan"
)

// ErrNoEdit says that a plan is laid out in a way that cannot be edited safely.
var ErrNoEdit = errors.New("the plan cannot be edited")

// edit replaces a range of a source's text.
type edit struct {
	source     string
	start, end int
	text       string
}

// change is edits, with a test that each lane comes out of them as intended.
type change struct {
	edits    []edit
	intended func(before, after *draft) bool
	// keepsDigest is set where only marks of progress may change.
	keepsDigest bool
}

// Tick marks lanes as done, and returns the new content of each file that it
// changes or adds. The digest stays the same.
func Tick(tree *plan.Tree, p *plan.Plan, ids []string) (map[string][]byte, error) {
	r, lanes, err := readForEdit(tree, p, ids)
	if err != nil {
		return nil, err
	}
	var edits []edit
	for lane := range lanes {
		if !lane.Done {
			edits = append(edits, lane.tick...)
		}
	}
	isTicked := func(before, after *draft) bool { return after.Done == (before.Done || lanes[before]) }
	return r.commit(change{edits: edits, intended: isTicked, keepsDigest: true})
}

// Delay writes into a plan, in its format's own words, that lanes must wait. Each lane's id
// comes with the number of the wave to move it to, which a format with no waves passes over.
func Delay(tree *plan.Tree, p *plan.Plan, waveOf map[string]int) (map[string][]byte, error) {
	r, lanes, err := readForEdit(tree, p, slices.Sorted(maps.Keys(waveOf)))
	if err != nil || len(lanes) == 0 {
		return nil, err
	}
	if r.plan.NativeArtifact != "" {
		return nil, fmt.Errorf("%w: it is derived from %s", ErrNoEdit, r.plan.NativeArtifact)
	}
	later := moves{}
	for lane := range lanes {
		later[lane] = waveOf[lane.ID]
	}
	c, err := r.format.delay(r, later)
	if err != nil {
		return nil, err
	}
	return r.commit(c)
}

// dropParallelMarks removes the marks that let these lanes run beside their neighbours.
func (r *reading) dropParallelMarks(later moves) (change, error) {
	var edits []edit
	for lane := range later {
		if lane.dropParallelMark == nil {
			return change{}, fmt.Errorf("%w: lane %s has no %s mark", ErrNoEdit, lane.ID, r.plan.Traits.ParallelMark)
		}
		edits = append(edits, lane.dropParallelMark...)
	}
	return change{edits: edits, intended: func(before, after *draft) bool {
		_, isDelayed := later[before]
		return after.isParallel == (before.isParallel && !isDelayed) && sameWork(before, after)
	}}, nil
}

// moveToWaves puts lanes in other declared waves or layers, and adds those that do not exist.
func (r *reading) moveToWaves(later moves) (change, error) {
	for lane, number := range later {
		if lane.DeclaredWave == nil {
			return change{}, fmt.Errorf("%w: lane %s is in no numbered wave", ErrNoEdit, lane.ID)
		}
		if *lane.DeclaredWave == number {
			delete(later, lane)
		}
	}
	var edits []edit
	for _, move := range r.movers {
		edits = move(later, edits)
	}
	return change{edits: edits, intended: func(before, after *draft) bool {
		want := before.DeclaredWave
		if number, moved := later[before]; moved {
			want = &number
		}
		return reflect.DeepEqual(want, after.DeclaredWave) && sameWork(before, after)
	}}, nil
}

func sameWork(a, b *draft) bool { return sameTask(a, b) && slices.Equal(a.DependsOn, b.DependsOn) }

// sameTask reports whether two readings of a lane differ at most in its order.
func sameTask(a, b *draft) bool {
	// The whole plan's commands go to whichever lane is last.
	sameChecks := slices.Equal(a.Verify[:len(a.Verify)-a.planCheckCount], b.Verify[:len(b.Verify)-b.planCheckCount])
	return a.Done == b.Done && slices.Equal(a.Files, b.Files) && sameChecks
}

// readForEdit reads a plan again, with its positions, and finds the lanes to edit.
func readForEdit(tree *plan.Tree, p *plan.Plan, ids []string) (*reading, map[*draft]bool, error) {
	r := read(tree, p.Path)
	if len(r.lookup().exact) != len(r.lanes) {
		return nil, nil, fmt.Errorf("%w: two lanes have the same id", ErrNoEdit)
	}
	lanes := map[*draft]bool{}
	for _, id := range ids {
		lane := r.lookup().exact[id]
		if lane == nil {
			return nil, nil, fmt.Errorf("%s has no lane %q", r.plan.Path, id)
		}
		lanes[lane] = true
	}
	return r, lanes, nil
}

// commit applies edits, reads the result, and returns it only if every lane is as intended.
func (r *reading) commit(c change) (map[string][]byte, error) {
	files, err := r.apply(c.edits)
	if err != nil {
		return nil, err
	}
	after := read(r.tree.With(files), r.plan.Path)
	losesDigest := c.keepsDigest && after.plan.Digest != r.plan.Digest
	if len(after.lanes) != len(r.lanes) || losesDigest || errorsIn(after.plan) > errorsIn(r.plan) {
		return nil, fmt.Errorf("%w: the edit would change more than it should", ErrNoEdit)
	}
	for _, lane := range r.lanes {
		if other := after.lookup().exact[lane.ID]; other == nil || !c.intended(lane, other) {
			return nil, fmt.Errorf("%w: lane %s would not come out as intended", ErrNoEdit, lane.ID)
		}
	}
	return files, nil
}

func errorsIn(p *plan.Plan) (count int) {
	for _, finding := range p.Findings {
		if finding.Severity == plan.Error {
			count++
		}
	}
	return count
}

func (r *reading) apply(edits []edit) (map[string][]byte, error) {
	bySource := map[string][]edit{}
	for _, e := range edits {
		bySource[e.source] = append(bySource[e.source], e)
	}
	files := map[string][]byte{}
	for name, edits := range bySource {
		text, ok := splice(r.texts[name], edits)
		if !ok {
			return nil, fmt.Errorf("%w: two changes to %s overlap", ErrNoEdit, name)
		}
		content, err := textfile.Encode(r.tree.Content[name], r.summaries[name].appendTo(text))
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoEdit, err)
		}
		files[name] = content
	}
	return files, nil
}

// splice applies edits that do not overlap. Insertions at one place keep their order.
func splice(text string, edits []edit) (string, bool) {
	slices.SortStableFunc(edits, compareEdits)
	var out strings.Builder
	at := 0
	for _, e := range edits {
		if e.start < at {
			return "", false
		}
		out.WriteString(text[at:e.start])
		out.WriteString(e.text)
		at = e.end
	}
	out.WriteString(text[at:])
	return out.String(), true
}

func compareEdits(a, b edit) int {
	return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end))
}

// Replace puts new text in the place of old text that occurs exactly once in textfile.Text.
// The file keeps its encoding and its line endings.
func Replace(content []byte, old, replacement string) ([]byte, error) {
	text := textfile.Decode(content)
	if strings.Contains(text, "\r\n") {
		windows := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		old, replacement = windows.Replace(old), windows.Replace(replacement)
	}
	if count := strings.Count(text, old); count != 1 || old == "" {
		return nil, fmt.Errorf("the old text occurs %d times, and must occur once", count)
	}
	return textfile.Encode(content, strings.Replace(text, old, replacement, 1))
}
