package checks

import (
	"fmt"
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/run"
	"planlane/engine/wording"
)

// stage is a group of lanes, as the comment lists it and the graph boxes it.
type stage struct {
	title string
	plan.Wave
}

// stages returns the orders at work, then those to come, numbered as their commits will be.
func (s *scene) stages(forecast run.Forecast) (stages []stage) {
	eager := s.Config.Schedule == config.ScheduleEager
	var atWork plan.Wave
	title := "At work"
	for _, order := range s.Record.OpenOrders() {
		if order.Kind() == ledger.KindWave {
			if atWork.Jobs = append(atWork.Jobs, order.Jobs()...); !eager {
				title = fmt.Sprint("Wave ", order.WaveNumber())
			}
		}
	}
	if len(atWork.Jobs) > 0 {
		stages = append(stages, stage{title, atWork})
	}
	// Eager jobs are numbered as they start, which nobody knows ahead.
	noun, number := "Wave", gate.NextWave(&s.Facts)
	if eager {
		noun, number = "Stage", 1
	}
	for _, next := range forecast.Stages {
		title := "By hand"
		if !next.Manual {
			title = fmt.Sprint(noun, " ", number)
			number++
		}
		if !s.Wanted(next.Jobs[0][0]) {
			title += ", not asked for"
		}
		stages = append(stages, stage{title, next.Wave})
	}
	return stages
}

// laneLines lists what holds the run back, then the stages, then what is done.
func (s *scene) laneLines(stages []stage) (lines []string) {
	group := func(heading string, ids []string) {
		if len(ids) > 0 {
			lines = append(append(append(lines, heading, ""), convert(ids, s.laneLine)...), "")
		}
	}
	var done, failing, byHand, leftOut []string
	for _, lane := range s.Report.Plan.Lanes {
		switch id := lane.ID; {
		case lane.Done && s.lanes[id].conclusion == failure:
			failing = append(failing, id)
		case s.ByHand[id] != nil:
			byHand = append(byHand, id)
		case lane.Done:
			done = append(done, id)
		case s.Skipped[id] != nil || s.Blocked[id] != "":
			leftOut = append(leftOut, id)
		}
	}
	if len(done) > 0 {
		lines = append(lines, "**Done:** "+escape.Phrase(wording.List(done)), "")
	}
	group("**Done, but failing**", failing)
	group("**Done by hand**", byHand)
	group("**Left out**", leftOut)
	for _, stage := range stages {
		heading, ids := "**"+stage.title+"**", stage.Lanes()
		if len(stage.Jobs) < len(ids) && !s.Manual(ids) {
			heading += fmt.Sprintf(" (%s in %s)", wording.Count(len(ids), "lane"), wording.Count(len(stage.Jobs), "job"))
		}
		group(heading, ids)
	}
	return lines
}

// expectations say what `run` would cost. There are none while a run is under way, or where none can be.
func (s *scene) expectations(forecast run.Forecast) []string {
	f := &s.Facts
	if forecast.Lanes == 0 || s.Report.Status != plan.Ready || !gate.Runnable(f).OK() || s.Serving() != "" && gate.Approval(f).OK() || gate.Dismissal(f) != nil {
		return nil
	}
	landings, runs := wording.Count(forecast.Landings, "wave"), wording.Count(2*forecast.Landings, "workflow run")
	if f.Config.Schedule == config.ScheduleEager {
		landings, runs = "each starts once its own dependencies have landed", "About "+runs
	} else if planned := len(s.Report.Waves); len(forecast.Stages) < planned && len(s.Skipped) == 0 {
		landings += fmt.Sprintf(", packed from the plan's %d", planned)
	}
	modelRuns := forecast.Lanes + forecast.Landings*len(f.Config.Classes.Reviewers)
	return slices.Concat([]string{
		"**What a run takes**, if nothing fails or needs a fix",
		"",
		fmt.Sprintf("- %s in %s: %s.", wording.Count(forecast.Lanes, "lane"), wording.Count(forecast.Jobs, "job"), landings),
		fmt.Sprintf("- %s, of which %d for reviews of diffs.", runs, forecast.Landings),
	}, budgetLines(f.Config, run.Charged(f.Record), f.Record.Estimated(), modelRuns))
}

func budgetLines(cfg *config.Config, charged, estimated ledger.Usage, modelRuns int) []string {
	each, whole := cfg.Budget, cfg.PullBudget
	caps := amounts(each.Tokens, each.USD)
	if each.Timeout > 0 {
		caps = append(caps, wording.Span(each.Timeout))
	}
	lines := []string{"- Each lane and each reviewer may use " + orNoLimit(caps) + "."}
	if whole.Tokens == 0 && whole.USD == 0 {
		return append(lines, "- The pull request as a whole has no budget.")
	}
	used := "nothing"
	if spent := amounts(charged.Tokens(), charged.USD); len(spent) > 0 {
		used = strings.Join(spent, " and ")
	}
	lines = append(lines, fmt.Sprintf("- The pull request may use %s, and has used or reserved %s.", orNoLimit(amounts(whole.Tokens, whole.USD)), used)+estimateNote(estimated))
	exceeds := func(each, whole, charged float64) bool {
		return whole > 0 && (each == 0 || each*float64(modelRuns) > whole-charged)
	}
	if exceeds(float64(each.Tokens), float64(whole.Tokens), float64(charged.Tokens())) || exceeds(each.USD, whole.USD, charged.USD) {
		lines = append(lines, fmt.Sprintf("- ⚠️ The caps of these %d lanes and reviewers add up to more than is left. If it runs out, the run pauses until `budget.pull_request` is raised.", modelRuns))
	}
	return lines
}

func amounts(tokens int64, usd float64) (words []string) {
	if tokens > 0 {
		words = append(words, wording.Thousands(tokens)+" tokens")
	}
	if usd > 0 {
		words = append(words, fmt.Sprintf("%.2f USD", usd))
	}
	return words
}

func orNoLimit(caps []string) string {
	if len(caps) == 0 {
		return "tokens without limit"
	}
	return "up to " + strings.Join(caps, " and ")
}

// firstWave numbers the first of the plan's own waves, which may be at work.
func (p Pull) firstWave() int {
	for _, order := range p.Record.OpenOrders() {
		if order.Kind() == ledger.KindWave {
			return order.WaveNumber()
		}
	}
	return gate.NextWave(&p.Facts)
}
