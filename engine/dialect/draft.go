package dialect

import (
	"fmt"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/jsondoc"
	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
	"planlane/engine/plan"
	"planlane/engine/plan/scope"
)

// draft is a lane whose references are not yet resolved.
type draft struct {
	plan.Lane
	needs, blocks, together, greenAfter []prose.Reference
	// mentioned and precedes come from sentences, so they count only where they
	// name a lane and agree with the document's order.
	mentioned, precedes []prose.Reference
	mentionLine         int
	// hinted holds the further ids in its statements of order, and in fields with unknown labels.
	hinted []prose.Reference
	// unclearLine is the line of such a statement that was not fully understood, or 0.
	unclearLine int
	// outside are the dependencies that name work outside this plan.
	outside []string
	// parallelWith are the lanes that it says it runs with.
	parallelWith []prose.Reference
	// cited are the lanes that it says it blocks, lands with or runs with.
	cited []citation
	// fileEntries is the text of its lists of files, notes included.
	fileEntries []string
	// unknownNames are what its sentences say to write, and were not taken for files.
	unknownNames []mention
	// inferred is set when the lane has no list of files.
	inferred bool
	// isParallel is set when it may run with its neighbours in the same section.
	isParallel bool
	section    int
	// restarts counts how often the numbering began again above it.
	restarts int
	wave     *wave
	// planCheckCount is how many of Verify, at its end, are the whole plan's.
	planCheckCount int
	// tick marks it done, and dropParallelMark takes back isParallel.
	tick, dropParallelMark []edit
	// page and pageBlocks are where a lane of Markdown is written. One of Cursor's has a todo too, and one of JSON only an object.
	page       page
	pageBlocks []markdown.Block
	todo       *todo
	object     *jsondoc.Value
	// hasFile indexes Files.
	hasFile map[string]bool
}

type citation struct {
	prose.Reference
	line int
}

func (r *reading) addLane(id, source string, line int) *draft {
	lane := &draft{Lane: plan.Lane{ID: id, Source: source, Line: line}}
	r.lanes = append(r.lanes, lane)
	return lane
}

// scratchLane returns a lane that is no part of the plan, to read text into.
func scratchLane(source string) *draft { return &draft{Lane: plan.Lane{Source: source}} }

func (r *reading) addFiles(lane *draft, line int, files []prose.File) {
	for _, file := range files {
		if r.plan.Oversized {
			return
		}
		paths, err := scope.ExpandBraces(file.Path)
		if err != nil {
			r.refuseOversized(lane.Source, line, fmt.Sprintf("the path %.60q %v", file.Path, err))
		}
		before := len(lane.Files)
		if !file.Doubtful || r.tree.Kinds[file.Path] != 0 {
			for _, name := range paths {
				lane.addFile(name, line, file.Existing)
			}
		}
		// A path that is named again costs nothing more, unless its braces had to be expanded again.
		count := max(len(lane.Files)-before, len(paths)-1)
		// A long or deep path counts as several, which bounds memory too.
		r.paths += count * (1 + len(file.Path)/128 + strings.Count(file.Path, "/")/12)
		if r.paths > maxPaths {
			r.refuseOversized(lane.Source, line, fmt.Sprintf("the plan names more than %d paths", maxPaths))
		}
	}
}

func (l *draft) addFile(name string, line int, existing bool) {
	if name == "" || l.hasFile[name] {
		return
	}
	if l.hasFile == nil {
		l.hasFile = map[string]bool{}
	}
	l.hasFile[name] = true
	l.Files = append(l.Files, name)
	l.FileLines = append(l.FileLines, line)
	if existing {
		l.Existing = append(l.Existing, name)
	}
}

func (l *draft) forgetFiles() {
	l.Files = nil
	l.FileLines = nil
	l.Existing = nil
	l.hasFile = nil
}

func (l *draft) references() int {
	return len(l.needs) + len(l.blocks) + len(l.together) + len(l.mentioned) + len(l.hinted) + len(l.cited)
}

// noteNeeds keeps what a statement of order may mean beyond what was read from it.
func (l *draft) noteNeeds(value string, read []prose.Reference, whole bool, line int) {
	l.addHints(value, read)
	understood := whole && (len(read) > 0 || prose.SaysNone(value))
	if value != "" && !understood {
		l.unclearLine = line
	}
}

func (l *draft) addVerify(line int, script string) {
	if len(l.Verify) == 0 {
		l.VerifyLine = line
	}
	// Plans repeat a command a few steps apart.
	if !slices.Contains(l.Verify[max(len(l.Verify)-32, 0):], script) {
		l.Verify = append(l.Verify, script)
	}
}

// addHints keeps the ids in a statement of order that were not read as references.
func (l *draft) addHints(value string, read []prose.Reference) {
	isRead := map[string]bool{}
	for _, reference := range read {
		isRead[reference.First] = true
		isRead[reference.Last] = true
	}
	for _, id := range prose.AllIDs(value) {
		if !isRead[id.First] {
			l.hinted = append(l.hinted, id)
		}
	}
}
