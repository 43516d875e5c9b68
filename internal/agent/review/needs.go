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
answer sets their order: each starts as soon as the lanes that you name for it have landed, from a checkout
that holds those, and what they in turn need, and perhaps no other lane's work.

For each lane listed below, name the earlier lanes that it cannot be written or checked without:

- one that creates or changes a file that this lane changes too, whether or not its list has the file;
- one that adds or changes something that this lane's code or tests import, call, extend or read: a module,
  type, function, field, constant, fixture, table, setting or dependency;
- one that sets up the package, the build or the test runner that this lane's commands use;
- one whose work must be in place before this lane may remove or rename something;
- every lane whose work this one wires together, tests end to end, or checks as a whole.

Read the steps and the sample code, and not only the lists of files. Coming earlier in the plan, or being
about the same feature, is no need. Documents that the plan's own text is enough to write need nothing.
If you cannot tell whether a lane uses another's work, name it: a missed need costs a second run of the lane.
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
