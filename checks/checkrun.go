package checks

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"planlane/engine/command"
	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// The names of the check runs.
const (
	PlanCheck   = "planlane / plan"
	ReviewCheck = "planlane / review"
	DiffCheck   = "planlane / diff review"
	lanesCheck  = "planlane / lanes"
	lanePrefix  = "planlane / lane "
)

// IsOwn reports whether a check run has the name of one of Planlane's.
func IsOwn(name string) bool { return strings.HasPrefix(name, "planlane / ") }

// The conclusions of a check run. It has none while it is in progress.
const (
	inProgress = ""
	success    = "success"
	failure    = "failure"
	neutral    = "neutral"
	cancelled  = "cancelled"
	skipped    = "skipped"
)

const (
	// maxTitle is GitHub's limit, in characters, and serves for names too.
	maxTitle = 255
	// maxAnnotations bounds the requests for one check. The summary tells of the rest.
	maxAnnotations = 500
)

// Check is a check run.
type Check struct {
	Name string
	// Revision is the key of the revision that the check shows.
	Revision string
	// Conclusion is empty while the work is in progress.
	Conclusion  string
	Title       string
	Summary     string
	Annotations []Annotation
	Buttons     []Button
}

// Annotation is a remark on a line. Its text is plain.
type Annotation struct {
	Path           string
	Line           int
	Level          string
	Title, Message string
}

// Button is an alias of a command. GitHub allows 20 characters for its label and 40 for its description.
type Button struct {
	Label, Description string
	Verb               command.Verb
}

// ExternalID lets a later pass tell, without reading the run's output, which revision it shows and whether it is current.
func (c *Check) ExternalID() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", *c))
	return fmt.Sprintf("%s%x", c.PartialID(), sum[:8])
}

// PartialID marks a run whose annotations are not all posted yet.
func (c *Check) PartialID() string { return c.Revision + ":" }

// RevisionOf returns the revision key in a check run's external id.
func RevisionOf(externalID string) string {
	key, _, _ := strings.Cut(externalID, ":")
	return key
}

// PullOf returns the pull request that a check run's external id belongs to, or zero.
func PullOf(externalID string) int {
	pull, _ := ledger.PullRequestOf(externalID)
	return pull
}

// Rerun returns the command that a check's Re-run link stands for. The plan check needs none.
func Rerun(name string) (command.Command, bool) {
	if lane, found := strings.CutPrefix(name, lanePrefix); found {
		return command.Command{Verb: command.Retry, Target: lane}, true
	}
	return command.Command{Verb: command.Review}, name == ReviewCheck || name == DiffCheck
}

// Pressed returns the command behind a button on the check of this name.
func Pressed(name, identifier string) (command.Command, bool) {
	if !strings.HasPrefix(name, lanePrefix) {
		return command.ParseButton(identifier)
	}
	retry, _ := Rerun(name)
	return retry, identifier == string(command.Retry)
}

// Superseded completes a check that was in progress when the branch moved on to head.
func Superseded(head string) Check {
	return Check{Conclusion: neutral, Title: "Continued on " + wording.Short(head), Summary: "The branch moved on. See the checks of " + head + "."}
}

// Abandoned completes a check in progress that the head no longer needs.
func Abandoned(closed bool) Check {
	if closed {
		return Check{Conclusion: cancelled, Title: "Cancelled", Summary: "The pull request was closed."}
	}
	return Check{Conclusion: neutral, Title: "No longer applies", Summary: "The plan or the config has changed since this began."}
}

func (c *Check) annotate(path string, line int, level, title, message string) {
	if path != "" && len(c.Annotations) < maxAnnotations {
		c.Annotations = append(c.Annotations, Annotation{path, max(line, 1), level, escape.Label(title, maxTitle), escape.Label(message, 4*escape.MaxPhrase)})
	}
}
