package checks

import (
	"fmt"
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/run"
	"planlane/engine/state"
	"planlane/engine/summary"
	"planlane/engine/wording"
)

// stage is a group of lanes, as the comment lists it and the graph boxes it.
type stage struct {
	title string
	plan.Wave
}

// stages returns the orders at work, then those to come, numbered as their commits will be.
func (p Pull) stages(forecast run.Forecast) (stages []stage) {
	eager := p.Eager()
	var atWork plan.Wave
	title := "At work"
	for _, order := range p.Open {
		if order.Kind() == ledger.KindWave {
			atWork.Jobs = append(atWork.Jobs, order.Jobs()...)
			if !eager {
				title = fmt.Sprint("Wave ", order.WaveNumber())
			}
		}
	}
	if len(atWork.Jobs) > 0 {
		stages = append(stages, stage{title, atWork})
	}
	// Eager jobs are numbered as they start, which nobody knows ahead.
	noun := "Wave"
	number := p.Run.NextWave
	if eager {
		noun = "Stage"
		number = 1
	}
	for _, next := range forecast.Stages {
		title := "By hand"
		if !next.Manual {
			title = fmt.Sprint(noun, " ", number)
			number++
		}
		if !p.Lane(next.Jobs[0][0]).Wanted {
			title += ", not asked for"
		}
		stages = append(stages, stage{title, next.Wave})
	}
	return stages
}

// laneLines lists what holds the run back, then the stages, then what is done.
func (p Pull) laneLines(stages []stage) (lines []string) {
	group := func(heading string, ids []string) {
		if len(ids) > 0 {
			lines = append(lines, heading, "")
			lines = append(lines, wording.Each(ids, p.linkedLaneLine)...)
			lines = append(lines, "")
		}
	}
	var done, failing, byHand, leftOut []string
	for _, lane := range p.Lanes {
		switch {
		case lane.Done && (lane.Phase == state.Failed || lane.Phase == state.Broken):
			failing = append(failing, lane.ID)
		case lane.ByHand != nil:
			byHand = append(byHand, lane.ID)
		case lane.Done:
			done = append(done, lane.ID)
		case !lane.CanRun():
			leftOut = append(leftOut, lane.ID)
		}
	}
	if len(done) > 0 {
		lines = append(lines, p.doneLine(done), "")
	}
	group("**Done, but failing**", failing)
	group("**Done by hand**", byHand)
	group("**Left out**", leftOut)
	for _, stage := range stages {
		heading := "**" + stage.title + "**"
		ids := stage.Lanes()
		if len(stage.Jobs) < len(ids) && !p.NeedsPerson(ids) {
			heading += fmt.Sprintf(" (%s in %s)", wording.Count(len(ids), "lane"), wording.Count(len(stage.Jobs), "job"))
		}
		group(heading, ids)
	}
	return lines
}

// offersRun reports whether there are lanes that a maintainer could ask for, or go on with after a pause.
func (p Pull) offersRun(forecast run.Forecast) bool {
	canRun := forecast.Lanes > 0 && p.Plan.Status == plan.Ready && gate.Runnable(p.State).OK() && p.Dismissal == nil
	underWay := p.Run.StartsLanes() && gate.Approval(p.State).OK() && p.Unfunded == ""
	return canRun && !underWay
}

// expectations say what `run` would take.
func (p Pull) expectations(forecast run.Forecast) string {
	if !p.offersRun(forecast) {
		return ""
	}
	landings := wording.Count(forecast.Landings, "wave")
	reviews := wording.Count(forecast.Landings, "review")
	if p.Eager() {
		landings = "No fixed waves: each job starts once its own dependencies have landed"
		reviews = "About " + reviews
	} else if planned := len(p.Plan.Waves); len(forecast.Stages) < planned && !p.AnySkipped() {
		landings += fmt.Sprintf(", packed from the plan's %d", planned)
	}
	modelRuns := forecast.Lanes + forecast.Landings*len(p.Config.Classes.Reviewers)
	lines := slices.Concat([]string{
		"If all goes well, there will be:",
		"",
		"- " + landings + ".",
		fmt.Sprintf("- %s of the work.", reviews),
		"",
		"Limits:",
		"",
		p.capLine(),
	}, budgetLines(p.Config, p.Spend.Charged, p.Spend.Estimate, modelRuns))
	return fold("What a run takes", wording.Count(forecast.Lanes, "lane")+" in "+wording.Count(forecast.Jobs, "workflow job"), strings.Join(lines, "\n"))
}

func budgetLines(cfg *config.Config, charged, estimated ledger.Usage, modelRuns int) (lines []string) {
	each := cfg.Budget
	whole := cfg.PullBudget
	if whole.Tokens == 0 && whole.USD == 0 {
		return append(lines, "- The pull request as a whole has no budget.")
	}
	left := "nothing"
	if amounts := summary.Amounts(max(whole.Tokens-charged.Tokens(), 0), max(whole.USD-charged.USD, 0)); len(amounts) > 0 {
		left = strings.Join(amounts, " and ")
	}
	budget := strings.Join(summary.Amounts(whole.Tokens, whole.USD), " and ")
	lines = append(lines, fmt.Sprintf("- The whole pull request has a budget of %s, with %s left.", budget, left)+summary.EstimateNote(estimated))
	exceeds := func(each, whole, charged float64) bool {
		return whole > 0 && (each == 0 || each*float64(modelRuns) > whole-charged)
	}
	if exceeds(float64(each.Tokens), float64(whole.Tokens), float64(charged.Tokens())) || exceeds(each.USD, whole.USD, charged.USD) {
		lines = append(lines, fmt.Sprintf("- ⚠️ The caps of these %d model runs add up to more than is left. If it runs out, the run pauses until `budget.pull_request` is raised.", modelRuns))
	}
	return lines
}

// firstWave numbers the first of the plan's own waves, which may be at work.
func (p Pull) firstWave() int {
	for _, order := range p.Open {
		if order.Kind() == ledger.KindWave {
			return order.WaveNumber()
		}
	}
	return p.Run.NextWave
}
