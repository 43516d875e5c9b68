// Package plan is the model that every plan format is read into: lanes, their
// write scopes, findings about them, and the schedule.
package plan

// Limits on what is read as one plan.
const (
	MaxFileBytes = 8 << 20
	MaxLanes     = 20_000
)

// Plan is one implementation plan as its text states it.
type Plan struct {
	// Path is the plan's file, or its folder for a plan of many files.
	Path string
	// Dialect names the format. It is empty for a file that is not a plan.
	Dialect string
	// Sources are the files that make up the plan. Lanes may not write them.
	Sources []string
	// Digest identifies the plan's content, less its progress marks.
	Digest string

	Goal        string
	Criteria    []string
	Constraints []string
	Interfaces  []string

	Lanes []Lane
	// Findings are the faults met while reading.
	Findings []Finding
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
	// ReadOnly is set when the lane says that it writes nothing.
	ReadOnly bool
	// DependsOn is what the text states for this lane.
	DependsOn []string
	// DeclaredWave is the wave or layer number as written.
	DeclaredWave *int
	// Verify holds the lane's own shell commands, run from the repository's root.
	Verify []string

	Done bool
	// Manual is set when the lane asks for a person.
	Manual bool

	Model  string
	Effort string
	Skill  string
}
