package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/catalog/textfile"
	"planlane/engine/dialect"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/planning"
	"planlane/internal/worktree"
)

type planOptions struct {
	goal                    string
	from                    string
	brief, revise, findings string
	config, format, pin     string
	explain                 bool
	in                      io.Reader
	out, messages           io.Writer
}

func newPlanCommand() *cobra.Command {
	var options planOptions
	command := &cobra.Command{
		Use:   "plan [GOAL...]",
		Short: "Have the configured planner write or revise a plan",
		Long: `Have the planner read the repository and write a plan for GOAL, or from a
document with --from. With neither, it revises the repository's only plan. In a
thunderkit project the brief is .thunderkit/BRIEF.md, and GOAL is further
guidance. Nothing is run or committed.

Exit codes: 0 the plan is ready; 1 it was written but is not ready, or --explain
found that no planner can run; 2 no plan was written.`,
		Example: `  planlane plan "Add coupons to the cart"
  planlane plan --from docs/design/coupons.md
  planlane review --format json | planlane plan --findings -
  planlane plan --explain`,
		RunE: func(command *cobra.Command, args []string) error {
			options.goal = strings.Join(args, " ")
			options.in = command.InOrStdin()
			options.out = command.OutOrStdout()
			options.messages = command.ErrOrStderr()
			return runPlan(command.Context(), options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.brief, "brief", "", "read the goal from this `file`, or - for standard input")
	flags.StringVar(&options.from, "from", "", "plan from this `document` of the repository, with GOAL as guidance")
	flags.StringVar(&options.revise, "revise", "", "revise this `plan`, with GOAL as guidance")
	flags.StringVar(&options.findings, "findings", "", "revise against this `file` from planlane review --format json, or - for standard input")
	flags.BoolVar(&options.explain, "explain", false, "print who would plan and why, and call no model")
	flags.StringVar(&options.pin, "pin", "", "print the config's entry for an installed native planner, as `omo=FOLDER` or omh=FOLDER")
	flags.StringVar(&options.config, "config", "", "config `file` to trust and use in place of the repository's")
	addFormatFlag(command, &options.format, "text", "json")
	command.MarkFlagsMutuallyExclusive("pin", "explain")
	return command
}

func runPlan(ctx context.Context, options planOptions) error {
	if options.pin != "" {
		return printPin(options)
	}
	repository, cfg, err := openWithConfig(options.config)
	if err != nil {
		return err
	}
	wish, err := readWish(repository, cfg, options)
	if err != nil {
		return err
	}
	assignment, err := planning.Assign(repository.Tree(), cfg, wish)
	noBrief := errors.Is(err, planning.ErrNoBrief)
	nothingToRevise := errors.Is(err, planning.ErrNothingToRevise)
	hasRoute := err == nil || noBrief || nothingToRevise
	switch {
	case options.explain && hasRoute:
		return explainRoute(repository, cfg, assignment, options)
	case noBrief:
		return fmt.Errorf("%w\n  give one, as in `planlane plan \"Add coupons\"`, or name a plan with --revise", err)
	case nothingToRevise:
		return fmt.Errorf("%s: %w\n  say what to change, as in `planlane plan --revise %[1]s \"…\"`, or give --findings", assignment.Path, err)
	case err != nil:
		return err
	}
	for _, name := range assignment.OwnFiles() {
		if repository.Holds(name) && (wish.Existing == nil || !slices.Contains(wish.Existing.Plan.Sources, name)) {
			return fmt.Errorf("%s is there already, and is no part of a plan to revise\n  move or delete it, then plan again", name)
		}
	}
	return writePlan(ctx, repository, cfg, assignment, options)
}

func readWish(repository *worktree.Worktree, cfg *config.Config, options planOptions) (wish planning.Wish, err error) {
	wish.Goal = options.goal
	// As in a comment, a goal that is only a path names a document.
	if document, guidance := planning.CutDocument(repository.Tree(), options.goal); options.from == "" && document != "" {
		options.from = document
		wish.Goal = guidance
	}
	if options.from != "" {
		if wish.Document, err = repository.Name(options.from); err != nil {
			return wish, err
		}
	}
	if options.brief != "" {
		if options.goal != "" {
			return wish, errors.New("there is both a goal and --brief\n  give one of them")
		}
		content, err := readArgument(options.brief, options.in, 2*planning.MaxBriefBytes)
		if err != nil {
			return wish, err
		}
		wish.Goal = strings.TrimSpace(textfile.Text(content))
		if wish.Goal == "" {
			return wish, fmt.Errorf("--brief %s is empty\n  write the goal in it", options.brief)
		}
	}
	if options.findings != "" {
		if wish.Findings, err = readFindings(options); err != nil {
			return wish, err
		}
	}
	wish.Existing, err = existingPlan(repository, cfg, wish, options)
	if err == nil && wish.Existing == nil && options.findings != "" {
		err = errors.New("there are findings, but no plan to revise\n  name it with --revise")
	}
	// The goal that a plan was made for, given again, asks for no change.
	if wish.Existing != nil && isMadeFor(repository, wish.Existing, wish.Goal) {
		wish.Goal = ""
	}
	return wish, err
}

// existingPlan returns the plan that is meant, or nil if a new one is.
func existingPlan(repository *worktree.Worktree, cfg *config.Config, wish planning.Wish, options planOptions) (*plan.Report, error) {
	if err := repository.Include(planning.ThunderkitFolder); err != nil {
		return nil, err
	}
	switch {
	case options.revise == "" && planning.IsThunderkit(repository.Tree()):
		return planIn(repository, cfg, planning.ThunderkitFolder)
	case options.revise == "" && wish.Document != "":
		return planFrom(repository, cfg, wish.Document)
	case options.revise == "" && wish.Goal != "" && options.findings == "":
		return planFor(repository, cfg, wish.Goal, func(report *plan.Report) bool { return isMadeFor(repository, report, wish.Goal) })
	}
	return onlyPlan(repository, cfg, options)
}

// planFrom returns the plan that the document is a part of, or that was made from it, or nil.
func planFrom(repository *worktree.Worktree, cfg *config.Config, document string) (*plan.Report, error) {
	holdsIt := func(report *plan.Report) bool { return slices.Contains(report.Plan.Sources, document) }
	if report, err := planFor(repository, cfg, planning.Topic(document), holdsIt); err != nil || report != nil {
		return report, err
	}
	for _, name := range dialect.Find(repository.Tree(), []string{document}, cfg.Plans) {
		if report, err := repository.Check(name, cfg); err != nil || holdsIt(report) {
			return report, err
		}
	}
	return nil, nil
}

// planFor returns the plan that is meant among those named for a topic, or nil. Topics that start alike have folders that do.
func planFor(repository *worktree.Worktree, cfg *config.Config, topic string, isMeant func(*plan.Report) bool) (*plan.Report, error) {
	home, err := planning.Home(cfg, topic)
	if err != nil {
		return nil, err
	}
	folders, err := fs.Glob(os.DirFS(repository.Root), home+"*")
	for _, folder := range folders {
		if err := repository.Include(folder); err != nil {
			return nil, err
		}
		if report, err := planIn(repository, cfg, folder); err != nil || report != nil && isMeant(report) {
			return report, err
		}
	}
	return nil, err
}

func isMadeFor(repository *worktree.Worktree, report *plan.Report, goal string) bool {
	brief := repository.Tree().Content[path.Join(path.Dir(report.Plan.Path), planning.BriefFile)]
	return strings.TrimSpace(textfile.Text(brief)) == catalog.Redact(strings.TrimSpace(goal))
}

// planIn returns the plan that a folder's plan.json or PLAN.md holds, or nil.
func planIn(repository *worktree.Worktree, cfg *config.Config, folder string) (*plan.Report, error) {
	for _, base := range []string{planning.LanesFile, planning.SummaryFile} {
		if name := path.Join(folder, base); repository.Tree().Kinds[name] == plan.File {
			if report, err := repository.Check(name, cfg); err != nil || report.Status != plan.NotAPlan {
				return report, err
			}
		}
	}
	return nil, nil
}

func onlyPlan(repository *worktree.Worktree, cfg *config.Config, options planOptions) (*plan.Report, error) {
	reports, err := plansToWorkOn(repository, cfg, slices.DeleteFunc([]string{options.revise}, func(name string) bool { return name == "" }))
	switch {
	case err != nil || len(reports) == 0:
		return nil, err
	case len(reports) > 1 && options.explain:
		return nil, nil
	case len(reports) > 1:
		return nil, fmt.Errorf("there are %d plans\n  name one, as in `planlane plan --revise %s`, or give a goal for a new one", len(reports), reports[0].Plan.Path)
	case reports[0].Status == plan.NotAPlan:
		return nil, fmt.Errorf("%s is not a plan\n  to plan from it, give it as --from", options.revise)
	}
	return reports[0], nil
}

// readFindings keeps those that hold a plan back.
func readFindings(options planOptions) ([]ledger.ReviewFinding, error) {
	content, err := readArgument(options.findings, options.in, plan.MaxFileBytes)
	if err != nil {
		return nil, err
	}
	var review reviewJSON
	if json.Unmarshal([]byte(textfile.Text(content)), &review) != nil || review.Findings == nil {
		return nil, fmt.Errorf("--findings %s holds no list of findings\n  give the output of `planlane review --format json`", options.findings)
	}
	var open []ledger.ReviewFinding
	for _, finding := range review.Findings {
		if finding.Severity == ledger.Blocker || finding.Severity == ledger.Major {
			open = append(open, finding.Reported())
		}
	}
	return open, nil
}

// readArgument reads a file, or standard input for "-".
func readArgument(name string, in io.Reader, limit int64) ([]byte, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	content, err := io.ReadAll(io.LimitReader(in, limit+1))
	if err == nil && int64(len(content)) > limit {
		err = fmt.Errorf("%s is larger than %d KiB\n  shorten it", name, limit>>10)
	}
	return content, err
}
