package rules

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"

	"planlane/catalog/config"
	"planlane/engine/plan"
	"planlane/engine/plan/scope"
)

// Refusal says why a lane's result may not hold a path.
type Refusal struct {
	Path        string
	Cause, Next string
	// OutOfScope is set when the lane's own scope is all that stands in the
	// way. A maintainer may lift that, and nothing else.
	OutOfScope bool
}

func (r *Refusal) Error() string { return fmt.Sprintf("%.200q %s; %s", r.Path, r.Cause, r.Next) }

// MayWrite returns nil if the result of a job of these lanes may add, change
// or delete path, and otherwise a *Refusal.
func MayWrite(report *plan.Report, lanes []string, path string) error {
	refuse := func(cause, next string) error { return &Refusal{Path: path, Cause: cause, Next: next} }
	if !isClean(path) {
		return refuse("is not a plain path inside the repository", "have the lane use another name")
	}
	matches := func(p scope.Pattern) bool { return p.Matches(path) }
	// A file written where a directory stands would replace all that is in it.
	collides := scope.Literal(path).Overlaps
	access := report.Access
	switch {
	case inGitDirectory(path):
		return refuse("is one of git's own files", "no lane may write those")
	case slices.ContainsFunc(access.Plan, collides):
		return refuse("is part of the plan", "Planlane ticks the plan itself, and any other change needs a new approval")
	case slices.ContainsFunc(access.Frozen, collides):
		return refuse("is frozen", "keep the lane out of it, or change frozen_paths in the config")
	case slices.ContainsFunc(access.Protected, collides) && !slices.ContainsFunc(access.Allowed, matches):
		return refuse("is protected", "make the change by hand, or list the path under allow_protected in "+config.Path)
	}
	for _, lane := range lanes {
		if slices.ContainsFunc(access.Lanes[lane], matches) {
			return nil
		}
	}
	return &Refusal{
		Path: path, OutOfScope: true,
		Cause: "is outside the files of lane " + brief(lanes, ", "), Next: "add it to the lane's files in the plan",
	}
}

// MayWriteIn is MayWrite for one lane and a path that it asks for, which may be a folder with its trailing slash.
func MayWriteIn(report *plan.Report, lane, path string) error {
	if strings.HasSuffix(path, "/") {
		path += "…"
	}
	return MayWrite(report, []string{lane}, path)
}

// Widen returns the report with further paths, folders or globs in its lanes'
// scopes. Frozen and protected paths stay closed.
func Widen(report *plan.Report, allowed map[string][]string) *plan.Report {
	if len(allowed) == 0 {
		return report
	}
	wider := *report
	wider.Access.Lanes = maps.Clone(report.Access.Lanes)
	for lane, paths := range allowed {
		patterns := slices.Clone(wider.Access.Lanes[lane])
		for _, path := range paths {
			if pattern, err := scope.Parse(path); err == nil {
				patterns = append(patterns, pattern)
			}
		}
		wider.Access.Lanes[lane] = patterns
	}
	return &wider
}

// isClean rules out the names that some system would read as another path.
func isClean(path string) bool {
	return fs.ValidPath(path) && path != "." && len(path) <= scope.MaxPathBytes &&
		!strings.ContainsFunc(path, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
}

// inGitDirectory knows the spellings of .git that NTFS and HFS+ accept.
func inGitDirectory(path string) bool {
	for segment := range strings.SplitSeq(path, "/") {
		name, _, _ := strings.Cut(segment, ":")
		name = strings.TrimRight(strings.Map(dropFormatting, name), ". ")
		if strings.EqualFold(name, ".git") || strings.EqualFold(name, "git~1") {
			return true
		}
	}
	return false
}

func dropFormatting(r rune) rune {
	if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}
