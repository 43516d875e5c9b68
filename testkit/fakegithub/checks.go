package fakegithub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"
)

// GitHub's limits on statuses and check runs.
const (
	maxStatusesPerContext     = 1000
	maxStatusDescriptionChars = 140
	maxCheckOutputBytes       = 65_535
	maxAnnotationsPerRequest  = 50
	maxAnnotationMessageBytes = 64 << 10
	maxAnnotationTitleChars   = 255
	maxCheckActions           = 3
	maxActionLabelChars       = 20
	maxActionDescriptionChars = 40
	maxActionIdentifierChars  = 20
)

const (
	statusQueued     = "queued"
	statusInProgress = "in_progress"
	statusCompleted  = "completed"
)

// Status is one commit status.
type Status struct {
	Context     string `json:"context"`
	State       string `json:"state"`
	Description string `json:"description"`
	TargetURL   string `json:"target_url"`

	ID        int64     `json:"-"`
	Creator   string    `json:"-"`
	CreatedAt time.Time `json:"-"`
}

// Check is one check run. App is the slug of the App that made it.
type Check struct {
	ID                     int64
	App, Name, Commit      string
	ExternalID, DetailsURL string
	Status, Conclusion     string
	Title, Summary, Text   string
	Annotations            []Annotation
	Actions                []Action
	StartedAt, CompletedAt time.Time
	// workflow and log are set for the job of a workflow.
	workflow *Run
	log      string
}

// Annotation is a check run's note on some lines.
type Annotation struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Level     string `json:"annotation_level"`
	Title     string `json:"title"`
	Message   string `json:"message"`
}

// Action is a button on a check run.
type Action struct {
	Label       string `json:"label"`
	Description string `json:"description"`
	Identifier  string `json:"identifier"`
}

// SetStatus posts a commit status, as anyone who can push may.
func (p Person) SetStatus(revision string, status Status) {
	defer p.g.lock()()
	must(p.g.addStatus(p.login, p.g.revision(revision), status))
}

// AddCheck posts a finished check run as a private App, which no other token may view.
func (g *GitHub) AddCheck(app, revision, name string) {
	defer g.lock()()
	run := g.addCheck(app, g.revision(revision))
	run.Name, run.Status, run.Conclusion, run.CompletedAt = name, statusCompleted, "success", g.now()
}

func (g *GitHub) addCheck(app string, commit plumbing.Hash) *Check {
	run := &Check{ID: g.nextID(), App: app, Commit: commit.String(), Status: statusQueued, StartedAt: g.now()}
	g.checks[run.ID], g.checksOn[commit] = run, append(g.checksOn[commit], run)
	return run
}

// RerunCheck clicks a check run's Re-run.
func (p Person) RerunCheck(id int64) {
	defer p.g.lock()()
	p.g.checkClicked(p.login, *must(lookUp(p.g.checks, id)), "rerequested", nil)
}

// ClickAction clicks one of a check run's buttons.
func (p Person) ClickAction(id int64, identifier string) {
	defer p.g.lock()()
	run := must(lookUp(p.g.checks, id))
	if !slices.ContainsFunc(run.Actions, func(a Action) bool { return a.Identifier == identifier }) {
		check(fmt.Errorf("check %q has no button %q", run.Name, identifier))
	}
	p.g.checkClicked(p.login, *run, "requested_action", fields{"requested_action": fields{"identifier": identifier}})
}

// Status returns the newest status with this context, or the zero Status.
func (g *GitHub) Status(revision, context string) Status {
	defer g.lock()()
	return g.status(g.revision(revision), context)
}

// Statuses returns every status posted on a commit, oldest first.
func (g *GitHub) Statuses(revision string) []Status {
	defer g.lock()()
	return slices.Clone(g.statuses[g.revision(revision)])
}

// Checks returns the check runs that show on a commit: each App's newest of each name.
func (g *GitHub) Checks(revision string) []Check {
	defer g.lock()()
	return copies(g.latestChecks(g.revision(revision)))
}

func (g *GitHub) status(commit plumbing.Hash, context string) Status {
	for _, status := range slices.Backward(g.statuses[commit]) {
		if strings.EqualFold(status.Context, context) {
			return status
		}
	}
	return Status{}
}

func (g *GitHub) latestStatuses(commit plumbing.Hash) []Status {
	return latest(g.statuses[commit], func(s Status) string { return strings.ToLower(s.Context) })
}

func (g *GitHub) latestChecks(commit plumbing.Hash) []*Check {
	return latest(g.checksOn[commit], func(c *Check) [2]string { return [2]string{c.App, c.Name} })
}

func (g *GitHub) addStatus(creator string, commit plumbing.Hash, status Status) (Status, error) {
	status.Context = cmp.Or(status.Context, "default")
	earlier := filter(g.statuses[commit], func(s Status) bool { return strings.EqualFold(s.Context, status.Context) })
	switch {
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, status.State):
		return status, invalid("state is not included in the list")
	case utf8.RuneCountInString(status.Description) > maxStatusDescriptionChars:
		return status, invalid("description is too long (maximum is %d characters)", maxStatusDescriptionChars)
	case strings.ContainsFunc(status.Description, func(r rune) bool { return utf8.RuneLen(r) == 4 }):
		return status, invalid("description doesn't accept 4-byte Unicode")
	case len(earlier) >= maxStatusesPerContext:
		return status, invalid("This SHA and context has reached the maximum number of statuses.")
	}
	status.ID, status.Creator, status.CreatedAt = g.nextID(), creator, g.now()
	g.statuses[commit] = append(g.statuses[commit], status)
	return status, nil
}

// checkClicked tells the App of a click on its own check run. A check run made
// with a GITHUB_TOKEN starts nothing.
func (g *GitHub) checkClicked(sender string, run Check, action string, extra fields) {
	if run.App != AppSlug {
		return
	}
	e := Event{Name: "check_run", Action: action, Sender: sender}
	if pulls := g.pullsAt(run.Commit); len(pulls) > 0 {
		e.Pull = pulls[0].Number
	}
	g.emit(e, func() fields { return fields{"check_run": g.checkJSON(&run)}.with(extra) })
}

// pullsAt returns the pull requests that a check or run on this commit lists. Forks' are never among them.
func (g *GitHub) pullsAt(commit string) []*pull {
	hash := plumbing.NewHash(commit)
	return filter(g.pulls, func(pr *pull) bool { return pr.State == stateOpen && pr.head == hash && pr.headOwner() == Owner })
}
