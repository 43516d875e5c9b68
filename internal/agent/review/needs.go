package review

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"planlane/catalog/config"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

const needsBrief = `
## What each lane needs

The plan does not say what some of its lanes wait for, so as written they would run one at a time. Your
answer sets their order, and the aim is the shortest run. Each lane starts as soon as the lanes that you
name for it have landed, and may have no other lane's work in its checkout.

For each lane listed below, name an earlier lane only if one of these holds:

- Both will change the same file, whether or not they list it. Think of what the work brings with it: the
  lock file when both change dependencies, the index or init file of a new package that both add to, files
  that are generated, and all the callers and tests that a rename, a removal or a migration must reach.
- This lane's code or tests would not compile, or its own commands would fail, without something that
  the earlier lane adds: a module, type, function, field, setting, fixture, table, dependency or test
  runner. Go through the names that this lane's steps and sample code use, and the data that it takes in,
  and find where each is defined: in the repository, in this lane, or in an earlier one.
- This lane measures the earlier lane's work, or has a test that reads or runs it, even a test of a document.
- This lane removes something that is in use until the earlier lane is done.

Nothing else is a need. In particular, these are not:

- coming earlier in the plan, or being part of the same feature;
- parts that meet only when the product runs, such as a client and its server, where they share no code and
  the plan already fixes the names and shapes between them;
- a convention, a decision or an example that the plan's own text already gives;
- being described by this lane: documents, changelogs, examples and CI settings are written from the plan;
- a last step that runs all the tests or reviews all the work, in a lane that also writes something.
  Planlane runs every command, and has the whole change reviewed, once all the lanes have landed.

A needless wait slows the run, and a missed need costs a second run of the lane. So name a need when you
can say which file or name makes it one, and think that more likely than not. Never name one to be safe.
`

const needsFormat = `- The object also has "needs", with an entry for each of the lanes to order: {"3": ["1"], "4": []}
`

// lanesToOrder returns none where no answer could shorten the run.
func lanesToOrder(report *plan.Report, cfg *config.Config) (ids []string) {
	for _, lane := range rules.Unordered(report, cfg) {
		if !lane.Done && len(report.Waves) > 1 {
			ids = append(ids, lane.ID)
		}
	}
	return ids
}

func askNeeds(p *prompt, unordered []string) {
	if len(unordered) > 0 {
		p.WriteString(needsBrief)
		p.quote("the ids of the lanes to order", jsonLine(unordered))
	}
}

func needsSchema(unordered []string) schema {
	lanes := properties{}
	for _, id := range unordered {
		lanes[id] = listOf(aString)
	}
	return objectOf(lanes)
}

// readNeeds passes over an entry that is no list. That costs no second reply: the lane keeps its place.
func readNeeds(given gjson.Result, unordered []string) map[string][]string {
	var needs map[string][]string
	for lane, list := range given.Map() {
		if !list.IsArray() || !slices.Contains(unordered, lane) {
			continue
		}
		if needs == nil {
			needs = map[string][]string{}
		}
		needs[lane] = []string{}
		for _, need := range list.Array() {
			needs[lane] = append(needs[lane], strings.TrimSpace(need.String()))
		}
	}
	return needs
}
