// Package plan is the model that every plan format is read into: lanes, their
// write scopes, findings about them, and the schedule.
package plan

import (
	"cmp"
	"slices"
	"strings"
)

// Limits on one plan, and on all the plans that are checked together.
const (
	MaxFileBytes = 4 << 20
	MaxLanes     = 12_000
)

// Plan is one implementation plan as its text states it.
type Plan struct {
	// Path is the plan's file, or its folder for a plan of many files.
	Path string
	// Dialect names the format, to show it. It is empty for a file that is not a plan.
	Dialect string
	Traits  Traits
	// Sources are the files that make up the plan. Lanes may not write them.
	Sources []string
	// Records are further files, which need not exist yet, that say which lanes
	// are done. Lanes may not write them either.
	Records []string
	// Folder is the sub-project that the plan's text starts its paths at, or empty. Its lanes'
	// Files and Verify already start at the repository's root.
	Folder string
	// Digest identifies the plan's content, less its progress marks.
	Digest string
	// Summary hashes the Completion Summary in Sources, which the digest leaves out. It is empty if there is none.
	Summary string
	// NativeArtifact is the file that another planner wrote and this plan was
	// derived from. Such a plan is never rewritten.
	NativeArtifact string
	// Inputs are the other files that the plan records it was made from.
	Inputs []string
	// InputChanged is set when one of them no longer has its recorded digest.
	InputChanged bool
	// Contract is the config that plan.json says it was made under, or nil.
	Contract *Contract
	// Oversized is set when the plan is past a limit and was not read. It has
	// no lanes, and one finding that names the limit.
	Oversized bool
	// Large is set when it would cost too much to check the plan, and those beside it, several times.
	Large bool

	Goal        string
	Criteria    []string
	Constraints []string
	Interfaces  []string
	// Unassigned is what the plan asks for outside its lanes. No agent is given it, so the final review grades it.
	Unassigned []string

	Lanes []Lane
	// Findings are the faults met while reading.
	Findings []Finding
}

// Traits are how one plan format differs from another. Code asks these, and never compares a format's name.
type Traits struct {
	// Strict is set where a plan promises to be complete and exact, and is held to its letter.
	Strict bool
	// WaveWord is what a declared wave is called, if not "wave".
	WaveWord string
	// DerivedWaves is set where waves only follow from dependencies, and so do not promise that lanes write different files.
	DerivedWaves bool
	// ParallelMark is the mark, such as "[P]", that lets neighbouring lanes run together in a format with no waves.
	ParallelMark string
	// FolderGlobs match, in lower case, the names by which a new file in a plan's folder could add a lane or mark one done.
	FolderGlobs []string
}

// Contract is a plan's record of the config.
type Contract struct {
	Line int
	// Settings holds the values of each key that it records, by the key's name in the config.
	Settings map[string][]string
}

// LanesByID indexes the lanes. Of two with one id, it has the later.
func (p *Plan) LanesByID() map[string]*Lane {
	lanes := make(map[string]*Lane, len(p.Lanes))
	for i := range p.Lanes {
		lanes[p.Lanes[i].ID] = &p.Lanes[i]
	}
	return lanes
}

// ReviewCriteria returns what the final review grades: the plan's criteria or, where it
// states none, the acceptance or else the title of each of these lanes; then what is unassigned.
func (p *Plan) ReviewCriteria(lanes []string) []string {
	if len(p.Criteria) > 0 {
		return slices.Concat(p.Criteria, p.Unassigned)
	}
	lanes = slices.Sorted(slices.Values(lanes))
	var criteria []string
	for _, lane := range p.Lanes {
		if _, found := slices.BinarySearch(lanes, lane.ID); found {
			criteria = append(criteria, "Lane "+lane.ID+": "+cmp.Or(strings.TrimSpace(lane.Acceptance), lane.Title))
		}
	}
	return append(criteria, p.Unassigned...)
}

// Lane is one unit of work.
type Lane struct {
	ID    string
	Title string
	// Source and Line say where the lane starts.
	Source string
	Line   int

	Text       string
	Acceptance string

	// Files are the paths, directories and globs that the lane writes.
	Files []string
	// FileLines gives the line that names each of Files, in the same order.
	FileLines []int
	// Existing are those of Files that the lane says it modifies or deletes.
	Existing []string
	// Guessed is set when Files come from the lane's prose, and not from a list.
	Guessed bool
	// Listed are those of such Files that a "File:" line gives all the same.
	Listed []string
	// ReadOnly is set when the lane says that it writes nothing.
	ReadOnly bool

	// DependsOn is what the text states for this lane, and DependsLine where.
	DependsOn   []string
	DependsLine int
	// StatesNeeds is set when the lane says all that it waits for, even if that is nothing.
	StatesNeeds bool
	// External are those of DependsOn that name work outside this plan, such as
	// an earlier phase. They order nothing.
	External []string
	// After are further lanes that this one follows, for reasons stated
	// elsewhere: their "Blocks" lines, or a lane that is silent on order.
	After []string
	// Silent is set when only its place in the document puts the lane after those above it, and StatedAfter is After less those.
	Silent      bool
	StatedAfter []string
	// Reordered is set when the plan's reviewers have said what such a lane needs, and it waits for no more.
	Reordered bool
	// Stage is a barrier: a lane follows every lane of a lower stage. It stands
	// for declared waves, phases and document order. Unless both lanes have a
	// DeclaredWave, no lane depends on one of a higher stage, cycles apart.
	Stage int
	// DeclaredWave is the wave or layer number as written.
	DeclaredWave *int
	// Alone is set when the lane says that nothing may run beside it.
	Alone bool
	// Together are the lanes that this one must land with.
	Together []string

	// Verify holds the lane's own shell commands, run from the repository's root.
	Verify []string
	// VerifyLine is the line of the first of Verify, or 0.
	VerifyLine int
	// LeftOut are the commands that it offers as checks, and that are not run.
	LeftOut []LeftOut
	// Red is set when the lane leaves its checks failing by design, and
	// GreenAfter names the lane that makes them pass, if the text does.
	Red        bool
	GreenAfter string

	Done bool
	// Manual is set when the lane asks for a person.
	Manual bool
	// ManualPaths is set where only its files make the lane manual: these, which no model may write.
	ManualPaths []string

	// Model is a model's name, and ModelHint the kind of work ("critical-path").
	Model     string
	ModelHint string
	Effort    string
	Skill     string
}

// Unscoped reports whether the lane leaves open what it writes. Such a lane
// may write anything that is not frozen or protected.
func (l *Lane) Unscoped() bool { return len(l.Files) == 0 && !l.ReadOnly }

// RunsAlone reports whether nothing may run beside the lane: it says so, or nobody has said what it may share.
func (l *Lane) RunsAlone() bool { return l.Alone || l.Unscoped() && !l.Reordered }

// NeedsProof reports whether require_proof applies to the lane. One whose tests are meant to fail is proven by the lane that makes them pass.
func (l *Lane) NeedsProof() bool { return !l.ReadOnly && !l.Manual && !l.Red }
