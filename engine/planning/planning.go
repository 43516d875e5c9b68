// Package planning says where a plan is written, and what a planner's result
// may hold. The job, the CLI and the loop all go by it.
package planning

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/catalog/textfile"
	"planlane/engine/dialect"
	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// The files of a plan's folder.
const (
	LanesFile   = "plan.json"
	SummaryFile = "PLAN.md"
	BriefFile   = "BRIEF.md"
)

// A thunderkit project has one plan, beside its inputs.
const (
	ThunderkitFolder = ".thunderkit"
	ThunderkitPlan   = ThunderkitFolder + "/" + LanesFile
	ThunderkitMap    = ThunderkitFolder + "/MAP.md"
)

// MaxBriefBytes limits a brief that comes from a command or a description.
const MaxBriefBytes = 64 << 10

// Assignment is one plan to write or revise.
type Assignment struct {
	// Previous is the plan that is revised, or nil.
	Previous *plan.Report
	ledger.Planning
}

// Wish is what a person asks for.
type Wish struct {
	// Existing is the plan that is already there, or nil.
	Existing *plan.Report
	// Goal is the command's words, and Description the pull request's.
	Goal, Description string
	// Document is the path of a file to plan from. Goal is then guidance.
	Document string
	Findings []ledger.ReviewFinding
}

// NeedsDescription reports whether the command's own line has no goal. Any lines below it then add to the description.
func (w Wish) NeedsDescription() bool {
	line, _, _ := strings.Cut(w.Goal, "\n")
	return strings.TrimSpace(line) == ""
}

// Resume returns the assignment that an order recorded. current is the plan of the order's revision, or nil.
func Resume(recorded ledger.Planning, current *plan.Report) Assignment {
	if recorded.Revises == "" {
		current = nil
	}
	return Assignment{current, recorded}
}

// IsThunderkit reports whether the repository keeps planning's inputs in .thunderkit.
func IsThunderkit(tree *plan.Tree) bool {
	return tree.Kinds[config.ThunderkitPath] != 0 || tree.Kinds[ThunderkitMap] != 0 || tree.Kinds[ThunderkitFolder] != 0
}

// ErrNoBrief and ErrNothingToRevise are refusals whose next step depends on who asks.
var (
	ErrNoBrief         = errors.New("there is no goal to plan for")
	ErrNothingToRevise = errors.New("the plan is ready and no review finding is open, so there is nothing to revise")
)

// Assign turns a wish into an assignment, or says what stands in its way.
func Assign(tree *plan.Tree, cfg *config.Config, wish Wish) (a Assignment, err error) {
	a.Guidance = catalog.Redact(strings.TrimSpace(wish.Goal))
	if existing := wish.Existing; existing != nil && !isSuperseded(existing) {
		a.Previous = existing
		a.Path = existing.Plan.Path
		a.Revises = existing.Plan.Path
		a.Findings = wish.Findings
		if existing.Plan.Oversized {
			return a, fmt.Errorf("%s is too large to be read; split it", a.Path)
		}
	}
	if wish.Document != "" {
		if err := a.takeDocument(tree, wish.Document); err != nil {
			return a, err
		}
	}
	asksForChange := len(a.Findings) > 0 || a.Guidance != "" || a.Document != ""
	if a.Previous != nil && a.Previous.Status == plan.Ready && !asksForChange {
		return a, ErrNothingToRevise
	}
	// Lanes are derived from a native planner's own file, and are kept apart from it.
	if a.Previous == nil || Owner(a.Path) != "" {
		if err := a.place(tree, cfg, wish); err != nil {
			return a, err
		}
	}
	return a, a.checkWritable(tree, cfg)
}

// isSuperseded is true of a thunderkit project's finished plan, once the inputs are those of the next.
func isSuperseded(report *plan.Report) bool {
	lanes := report.Plan.Lanes
	isFinished := len(lanes) > 0 && !slices.ContainsFunc(lanes, func(l plan.Lane) bool { return !l.Done })
	return report.Plan.Path == ThunderkitPlan && IsStale(report) && isFinished
}

// IsStale reports whether something that the plan was made from has changed.
func IsStale(report *plan.Report) bool {
	return slices.ContainsFunc(report.Findings, func(f plan.Finding) bool { return f.Rule == "stale-input" })
}

func (a *Assignment) place(tree *plan.Tree, cfg *config.Config, wish Wish) error {
	if IsThunderkit(tree) {
		a.Path = ThunderkitPlan
		if !dialect.MayBelong(a.Path, cfg.Plans) {
			return notLookedFor(a.Path)
		}
		return nil
	}
	if a.Document != "" {
		return a.placeInNewFolder(tree, cfg, Topic(a.Document))
	}
	brief := a.Guidance
	a.Guidance = ""
	if wish.NeedsDescription() {
		description := catalog.Redact(strings.TrimSpace(textfile.Text([]byte(wish.Description))))
		brief = strings.TrimSpace(description + "\n\n" + brief)
	}
	switch {
	case len(brief) > MaxBriefBytes:
		return fmt.Errorf("the brief is longer than %d KiB; shorten it, and name files of the repository for the rest", MaxBriefBytes>>10)
	case slug(brief) == "":
		return ErrNoBrief
	}
	a.Brief = brief + "\n"
	if _, err := ReadBrief("the brief", []byte(a.Brief)); err != nil {
		return err
	}
	return a.placeInNewFolder(tree, cfg, brief)
}

func (a *Assignment) placeInNewFolder(tree *plan.Tree, cfg *config.Config, topic string) error {
	home, err := Home(cfg, topic)
	taken := map[string]bool{}
	for name := range tree.Kinds {
		if rest, inside := strings.CutPrefix(name, home); inside {
			suffix, _, _ := strings.Cut(rest, "/")
			taken[home+suffix] = true
		}
	}
	folder := home
	for n := 2; taken[folder]; n++ {
		folder = home + "-" + strconv.Itoa(n)
	}
	a.Path = path.Join(folder, LanesFile)
	return err
}

// Home returns the folder that a brief's plan is named for, in a place where the config looks for plans.
func Home(cfg *config.Config, brief string) (string, error) {
	parents := []string{"docs/plans"}
	for _, glob := range cfg.Plans {
		parent, _ := doublestar.SplitPattern(glob)
		parents = append(parents, parent)
	}
	for _, parent := range parents {
		if home := path.Join(parent, slug(brief)); dialect.MayBelong(path.Join(home, LanesFile), cfg.Plans) {
			return home, nil
		}
	}
	return "", notLookedFor("docs/plans/*/" + LanesFile)
}

func notLookedFor(glob string) error {
	return fmt.Errorf("the new plan would be in no place that the config names; add %s to plans in %s", glob, config.Path)
}

var (
	// What a pull request's template leaves behind is not the goal.
	boilerplate = regexp.MustCompile(`(?s)<!--.*?-->|(?im)^#+ *(?:summary|description|overview|goal|what|why|context|motivation)\W*$`)
	word        = regexp.MustCompile(`[\pL\pN]+`)
)

// slug is the first words of a brief as a folder's name, or "" if it has none.
func slug(brief string) string {
	const maxWords = 6
	for line := range strings.Lines(boilerplate.ReplaceAllString(brief, "")) {
		if words := word.FindAllString(strings.ToLower(line), maxWords); words != nil {
			return strings.TrimSuffix(fmt.Sprintf("%.40s", strings.Join(words, "-")), "-")
		}
	}
	return ""
}

// ReadBrief reads a brief, and refuses one that leaves a question open.
func ReadBrief(name string, content []byte) (dialect.Input, error) {
	in, err := dialect.ReadInput(content)
	switch {
	case err != nil:
		return in, fmt.Errorf("%s cannot be read: %w", name, err)
	case len(in.Questions) > 0:
		first := in.Questions[0]
		return in, fmt.Errorf("line %d of %s leaves a question open: %.200q; answer it there, because a planner cannot ask", first.Line, name, first.Text)
	}
	return in, nil
}

// Beside returns the path of a file in the plan's folder.
func (a Assignment) Beside(name string) string { return path.Join(path.Dir(a.Path), name) }

// InPlace reports whether the plan is in another format, which is edited as it is.
func (a Assignment) InPlace() bool {
	revisesItself := a.Previous != nil && a.Revises == a.Path
	return revisesItself && (path.Base(a.Path) != LanesFile || !a.Previous.Plan.Traits.Strict)
}

// Artifact returns the native planner's file behind the plan that is revised, or "".
func (a Assignment) Artifact() string {
	switch {
	case a.Previous == nil:
		return ""
	case Owner(a.Revises) != "":
		return a.Revises
	}
	return a.Previous.Plan.NativeArtifact
}

// Plans is the folder of an ecosystem's plans, with its slash.
func Plans(e config.Ecosystem) string { return "." + string(e) + "/plans/" }

// Drafts is where oh-my-openagent records a plan's state and its approval.
const Drafts = ".omo/drafts/"

// Owner returns the ecosystem in whose folder of plans a file lies, or "".
func Owner(name string) config.Ecosystem {
	for _, e := range config.Ecosystems {
		if strings.HasPrefix(name, Plans(e)) {
			return e
		}
	}
	return ""
}
