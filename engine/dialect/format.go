package dialect

import (
	"regexp"

	"planlane/engine/dialect/internal/jsondoc"
	"planlane/engine/plan"
)

// formats lists every plan format. Each is described in its own file, format_NAME.go.
// Where two match a file equally well, the earlier one reads it.
var formats = []*format{&thunderkit, &ralph, &taskmaster, &gsd, &tasks, &steps, &kiro, &speckit, &waves, &openspec, &cursor, &bmad, &phases}

// format is all that is particular to one way of writing a plan.
type format struct {
	name string
	// places are the globs at which its plans are looked for, unless the config names others.
	places []string
	// archives is a glob of the files in those places that are finished plans, and are not looked for.
	archives string
	// projectFolders maps each top folder in which its tool keeps plans to the one that the tool's set-up makes.
	// The folder above them is where the plan's paths start.
	projectFolders map[string]string

	// Exactly one of these three detects and reads it. A reader gives each lane its tick.
	markdown *markdownReader
	json     *jsonReader
	folder   *folderReader

	// delay writes into the plan, in the format's own words, that lanes must wait.
	delay func(r *reading, later moves) (change, error)
	// writeOrder writes the reviewers' order into the plan. It is nil where no lane's order is left open.
	writeOrder orderWriter

	// traits are what other packages may ask. The fields below are what the shared readers ask.
	traits plan.Traits
	// keepsListOrder is set where a stated dependency adds to the order of the list, and does not replace it.
	keepsListOrder bool
	// ignoresMentions is set where a lane does not wait for another just because its text names it.
	ignoresMentions bool
	// lanesAreSteps is set where "Step 2" names a lane, and not a part of one.
	lanesAreSteps bool
	// hasGoalPerSection is set where a "Goal:" line is not the goal of the plan.
	hasGoalPerSection bool
	// explainsItsLanes is set where the text outside the lanes is about them, so that its lists of files are no further work.
	explainsItsLanes bool
}

// archiveFolder is a glob of the folders that finished plans are moved to.
const archiveFolder = "{,.,_}{archive,archives,archived,completed}"

// hasWaves reports whether waves are read. A format with a mark for parallel lanes has none.
func (f *format) hasWaves() bool { return f.traits.ParallelMark == "" }

// goesByPlace reports what its markdownReader says. It is false of nil.
func (f *format) goesByPlace() bool { return f != nil && f.markdown != nil && f.markdown.goesByPlace }

// likelihood says how well a file matches a format.
type likelihood uint8

const (
	noMatch likelihood = iota
	possible
	likely
	certain
)

// markdownReader reads a format that is one page of Markdown.
type markdownReader struct {
	// heading matches the title of a lane. It is nil where lanes are not headings.
	heading *regexp.Regexp
	detect  func(s *survey) match
	// goesByPlace is set where content alone says too little. Such a format reads a file in
	// its own places before any other does, and one in no format's place if it is certain and no other does.
	goesByPlace bool
	// guess, if set, finds lanes by their shape in a page that matches no format.
	guess func(p page) []candidate
	// read adds the lanes, and returns the candidates that it took for them.
	read func(r *reading, p page, candidates []candidate) []candidate
}

// jsonReader reads a format that is one JSON file.
type jsonReader struct {
	// detect gets a nil root if the text is not JSON, and an empty text too if the file could not be loaded.
	detect func(name, text string, root *jsondoc.Value) likelihood
	read   func(r *reading, at location, root *jsondoc.Value)
	// noLanesHint says what to write in a file that is in one of the format's places and has no lanes.
	// It is empty where other files have that name too.
	noLanesHint string

	// The rest is for a plan that has further files.

	// fileName and overviewName name the JSON file and the page that goes with it, in one folder.
	fileName, overviewName string
	// relatives returns the files of the plan that a path would be part of, the main one first,
	// and whether that path may be a plan of its own too.
	relatives func(name string) (files []string, isAlsoAPlan bool)
	// inputs returns the files that must be loaded with a plan, given its content.
	inputs func(name string, content []byte) []string
}

// folderReader reads a format whose plan is a folder. It is detected by the names of the files.
type folderReader struct {
	// isSource is true of a file that holds work, and isRecord of one that says how the work went.
	isSource, isRecord func(name string) bool
	// isNote is true of any other file that the tool keeps with them, which is never a plan.
	isNote func(name string) bool
	read   func(r *reading, at location)
}

// setFormat makes the reading that of a plan.
func (r *reading) setFormat(f *format) {
	r.format = f
	r.plan.Dialect = f.name
	r.plan.Traits = f.traits
}
