package dialect

import (
	"fmt"
	"strings"

	"planlane/catalog/textfile"
	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/plan"
)

// Limits on all the plans that are read together. Anyone can open a pull
// request, so each is set by the worst shape that BenchmarkHostile knows.
const (
	maxLines        = 130_000
	maxPaths        = 60_000
	maxReferences   = 100_000
	maxEdges        = 500_000
	maxCommands     = 20_000
	maxCommandBytes = 1 << 20
	maxFrontMatter  = 512 << 10
)

// maxLaneCommands bounds the commands that each lane of a chain takes from its end.
const maxLaneCommands = 200

// usage counts what has been read of a pull request's plans.
type usage struct {
	bytes, lines, laneCount, paths, references, edges, frontMatterBytes int
	// commandCount and commandBytes are of all the shell that was read, and verifyBytes of what will run.
	commandCount, commandBytes, verifyBytes int
}

// textCost is the bytes of text, with commands counted three times: they cost that much more to read.
func (u *usage) textCost() int { return u.bytes + 2*u.commandBytes }

// isLarge reports whether the plans could not be read five times within the limits.
func (u *usage) isLarge() bool {
	for _, counter := range []struct{ used, limit int }{
		{u.textCost(), plan.MaxFileBytes},
		{u.lines, maxLines},
		{u.laneCount, plan.MaxLanes},
		{u.paths, maxPaths},
		{u.references, maxReferences},
		{u.edges, maxEdges},
		{u.commandCount, maxCommands},
		{max(u.commandBytes, u.verifyBytes), maxCommandBytes},
		{u.frontMatterBytes, maxFrontMatter},
	} {
		if counter.used > counter.limit/plan.LargeShare {
			return true
		}
	}
	return false
}

// addFile counts a file, and names the limit that it passes, if any.
func (u *usage) addFile(name string, content []byte) string {
	u.bytes += len(content)
	switch {
	case len(content) > plan.MaxFileBytes:
		return fmt.Sprintf("the file is larger than %d MiB", plan.MaxFileBytes>>20)
	case u.textCost() > plan.MaxFileBytes:
		return fmt.Sprintf("the plan's files are larger than %d MiB together", plan.MaxFileBytes>>20)
	}
	return u.addLines(linesOf(name, content))
}

func (u *usage) addLines(lines int) string {
	u.lines += lines
	if u.lines > maxLines {
		return fmt.Sprintf("the plan has more than %d lines, list items and JSON values", maxLines)
	}
	return ""
}

func linesOf(name string, content []byte) int {
	text := textfile.Decode(content)
	if !isJSON(name) {
		return markdown.Weight(text)
	}
	// A value costs half of what a line does.
	return (strings.Count(text, ",") + strings.Count(text, "[") + strings.Count(text, "{")) / 2
}

// admitFiles refuses a plan that is too long before any of it is parsed.
func (u *usage) admitFiles(tree *plan.Tree, at location) (name, cause string) {
	add := func(names []string) {
		for _, file := range plan.Distinct(names) {
			if cause == "" {
				name = file
				cause = u.addFile(file, tree.Content[file])
			}
		}
	}
	add(at.files())
	if cause == "" {
		add(at.inputs(tree))
	}
	return name, cause
}

// admitsEmbedded counts Markdown that a string or a tag holds.
func (r *reading) admitsEmbedded(lane *draft, text string) bool {
	if cause := r.addLines(markdown.Weight(text)); cause != "" {
		r.refuseOversized(lane.Source, lane.Line, cause)
	}
	return !r.plan.Oversized
}

// admitCommands refuses a plan whose verify commands are too many for the rules to parse.
func (r *reading) admitCommands() {
	for _, lane := range r.lanes {
		for _, command := range lane.Verify {
			r.verifyBytes += len(command)
		}
		if len(lane.Verify) > maxLaneCommands {
			r.refuseOversized(lane.Source, lane.Line, fmt.Sprintf("lane %.200s has more than %d verify commands", lane.ID, maxLaneCommands))
		}
		if r.verifyBytes > maxCommandBytes {
			r.refuseOversized(lane.Source, lane.Line, commandsTooLong)
		}
	}
}

const commandsTooLong = "the plan's commands are longer than 1 MiB together"
