package dialect

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
	"planlane/engine/plan"
)

// gsd is a folder for each phase, with one file for each lane. A lane is done once it has a SUMMARY file.
var gsd = format{
	name:           "gsd",
	places:         []string{"**/.planning/phases/*/*.md"},
	projectFolders: map[string]string{".planning": ".planning"},
	folder: &folderReader{
		isSource: func(name string) bool { return phaseFileID(name, planFile) != "" },
		isRecord: func(name string) bool { return phaseFileID(name, summaryFile) != "" },
		isNote:   func(name string) bool { return strings.Contains(name, phasesFolder) },
		read:     (*reading).readGSD,
	},
	delay:           (*reading).moveToWaves,
	writeOrder:      laneByLane((*reading).writePhaseNeeds),
	traits:          plan.Traits{DerivedWaves: true, FolderGlobs: []string{"*plan.md", "*summary.md"}},
	ignoresMentions: true,
}

const phasesFolder = ".planning/phases/"

var (
	// phaseID matches 03-02 and 03.1-02, and not a date.
	phaseID    = regexp.MustCompile(`^((?:[A-Z]{1,6}-?)?\d{1,3}[A-Za-z]?(?:\.\d{1,3})*)-(\d{1,5}[a-z]?(?:\.\d+)?)(?:-|$)`)
	planEnding = regexp.MustCompile(`(?i)-PLAN\b.*`)
	// phaseName matches 01-foundation-02, which spells out its phase.
	phaseName = regexp.MustCompile(`^(\d+(?:\.\d+)?)-[a-z][a-z0-9-]*-(\d\d)$`)
	// quickID matches 260404-k2x, the name of a plan that is in no phase.
	quickID    = regexp.MustCompile(`^\d{6}-[a-z\d]{3}$`)
	planNumber = regexp.MustCompile(`(?i)^(?:plan[\s-]*)?(\d{1,5}[a-z]?)$`)
)

var (
	planFile    = phaseFilePattern("PLAN")
	summaryFile = phaseFilePattern("SUMMARY")
)

// phaseFilePattern matches 03-02-PLAN.md and 01-PLAN-setup.md, but not 03-PLAN-CHECK.md.
func phaseFilePattern(word string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:(.+)-)?((?i:` + word + `))(?:-([a-z\d][\w.-]*))?\.(?i:md)$`)
}

// phaseFileID returns the lane that a file belongs to. Outside a phase's own
// folder, only the tool's exact spelling counts: 03-15-login-plan.md is a date.
func phaseFileID(name string, pattern *regexp.Regexp) string {
	base := path.Base(name)
	inPhase := strings.Contains(name, phasesFolder)
	if !inPhase && !strings.Contains(base, "-PLAN") && !strings.Contains(base, "-SUMMARY") {
		return ""
	}
	match := pattern.FindStringSubmatch(base)
	if match == nil {
		return ""
	}
	stem := cmp.Or(match[1], match[3], "1")
	if id := phaseID.FindStringSubmatch(stem); id != nil {
		return id[1] + "-" + id[2]
	}
	isGSDName := quickID.MatchString(stem) || phaseName.MatchString(stem)
	if inPhase || isGSDName || len(stem) <= 3 && isNumber(stem) {
		return stem
	}
	return ""
}

// summaryFor names the file that says a plan file is done.
func summaryFor(name string) string {
	folder, base := path.Split(name)
	word := planFile.FindStringSubmatchIndex(base)
	return folder + base[:word[4]] + "SUMMARY" + base[word[5]:]
}

func (r *reading) readGSD(at location) {
	if !r.admitLanes(at.sources[0], len(at.sources)) {
		return
	}
	summaries := map[string]string{}
	for _, name := range at.records {
		summaries[phaseFileID(name, summaryFile)] = name
	}
	stated := map[*draft][]string{}
	var rounds gapRounds
	for _, name := range at.sources {
		id := phaseFileID(name, planFile)
		r.addToDigest(id)
		doc := r.document(name)
		if r.plan.Oversized {
			return
		}
		if doc == nil {
			continue
		}
		lane := r.addLane(id, name, 1)
		front := r.frontMatter(page{doc, name})
		stated[lane] = r.readPhasePlan(page{doc, name}, lane, front)
		lane.hinted = plansNamedIn(front)
		r.readPhaseProgress(lane, front, summaries[id])
		rounds.place(lane.wave, front["gap_closure"].text() == "true")
	}
	for _, lane := range r.lanes {
		for _, text := range stated[lane] {
			r.addPhaseDependency(lane, text)
		}
	}
	finished := sync.OnceValue(r.summarizedPlans)
	for _, lane := range r.lanes {
		lane.outside = filter(lane.External, func(id string) bool { return strings.ContainsAny(id, digits) && !finished()[id] })
	}
}

// summarizedPlans returns the ids of the plans, in any phase, that have a SUMMARY file.
func (r *reading) summarizedPlans() map[string]bool {
	ids := map[string]bool{}
	for name := range r.tree.Kinds {
		// Only the usual name is looked for, which needs no pattern for each file of the repository.
		if stem, found := strings.CutSuffix(name, "-SUMMARY.md"); found {
			ids[path.Base(stem)] = true
		}
	}
	return ids
}

var planName = regexp.MustCompile(`\b\d{1,3}(?:\.\d{1,3})*-\d{1,5}\b`)

// plansNamedIn finds the plans in a dependency that is written as a sentence, or that stand alone under another key.
func plansNamedIn(front frontMatter) []prose.Reference {
	var named []prose.Reference
	for _, key := range front.keys() {
		for _, text := range front[key].texts() {
			for _, id := range planName.FindAllString(text, -1) {
				if key == "depends_on" || id == text && !strings.Contains(key, "parallel") {
					named = append(named, prose.Reference{First: id})
				}
			}
		}
	}
	return named
}

// readPhasePlan reads one file, and returns its dependencies as written.
func (r *reading) readPhasePlan(p page, lane *draft, front frontMatter) []string {
	lane.page = p
	lane.Text = strings.TrimSpace(p.Unmarked(0, len(p.Source), p.Blocks))
	objective := strings.Join(tagged(lane.Text, "objective"), "\n")
	r.readHeader(p.Blocks)
	lane.Title = phaseTitle(p, front, objective)
	if len(r.lanes) == 1 && objective != "" {
		r.plan.Goal = titleOf(objective)
	}
	r.plan.Criteria = append(r.plan.Criteria, front["truths"].texts()...)
	lane.Acceptance = strings.Join(slices.Concat(tagged(lane.Text, "done"), tagged(lane.Text, "success_criteria")), "\n")
	lane.Manual = front["autonomous"].text() == "false" || strings.Contains(lane.Text, `"checkpoint:human`) || strings.Contains(lane.Text, `"checkpoint:decision`)

	if w := parseWave(waveValue, front["wave"].text()); w != nil {
		lane.wave = w
		line := span{p.LineStart(front["wave"].line), p.LineStart(front["wave"].line + 1)}
		if at := strings.Index(p.Source[line.start:line.end], w.name); at >= 0 {
			r.movers = append(r.movers, renumber(lane, span{line.start + at, line.start + at + len(w.name)}))
		}
	}
	r.readPhaseFiles(p, lane, front)
	r.readPhaseChecks(p, lane)
	r.checkPage(p, 0)

	needs := cmp.Or(front["depends_on"], front["depends"], front["dependencies"])
	if needs != nil {
		lane.StatesNeeds = true
		lane.DependsLine = needs.line
	}
	return needs.texts()
}

// writePhaseNeeds gives the key to a plan that lacks it.
func (r *reading) writePhaseNeeds(lane *draft, waits, _ []*draft) []edit {
	p := lane.page
	if p.Document == nil || !lane.Silent {
		return nil
	}
	newline := lineEnding(p.Source)
	text := "depends_on: " + quotedList(idsOf(waits)) + newline
	if p.FrontLine == 0 {
		return []edit{{p.name, 0, 0, "---" + newline + text + "---" + newline}}
	}
	return []edit{{p.name, p.LineStart(p.FrontLine), p.LineStart(p.FrontLine), text}}
}

func phaseTitle(p page, front frontMatter, objective string) string {
	title, _, _ := strings.Cut(objective, "\n\n")
	if at := slices.IndexFunc(p.Blocks, func(b markdown.Block) bool { return b.Kind == markdown.Heading }); at >= 0 && (at == 0 || title == "") {
		title = cmp.Or(p.Blocks[at].Value, p.Blocks[at].Text)
	}
	return titleOf(cmp.Or(front["title"].text(), title))
}

var (
	redTask = regexp.MustCompile(`\bRED\b|(?i:\b(write|add|create) (\w+ )?failing\b|\btests? (that )?(should |must )?fails?\b)`)
	allPass = regexp.MustCompile(`(?i)\ball (\w+ ){0,3}pass`)
)

func (r *reading) readPhaseChecks(p page, lane *draft) {
	for _, task := range tagged(lane.Text, "task") {
		// The check of a task that writes failing tests holds only until the next task.
		outcome := strings.Join(slices.Concat(tagged(task, "name"), tagged(task, "done")), " ")
		lane.Red = redTask.MatchString(outcome) && !strings.Contains(outcome, "GREEN") && !allPass.MatchString(outcome)
		if lane.Red {
			continue
		}
		for _, check := range slices.Concat(tagged(task, "verify"), tagged(task, "verification")) {
			r.readPhaseCheck(lane, check)
		}
	}
	for _, check := range tagged(lane.Text, "verification") {
		if !lane.Red {
			r.readPhaseCheck(lane, check)
		}
	}
	if len(lane.Verify) == 0 && !lane.Red {
		inner := scratchLane(lane.Source)
		r.describe(inner, p.Document, p.Blocks, style{})
		if !strings.Contains(lane.Text, "<how-to-verify>") {
			lane.takeChecks(inner)
		}
	}
}

func (r *reading) readPhaseCheck(lane *draft, check string) {
	automated := tagged(check, "automated")
	if automated == nil {
		r.describeEmbedded(lane, dedent(check), prose.Checks, false)
	}
	for _, script := range automated {
		r.readAutomated(lane, entities.Replace(script))
	}
}

// entities are the escapes that planners use inside tags. Shell text has other uses for "&".
var entities = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`)

func dedent(text string) string {
	var out strings.Builder
	for line := range strings.Lines(entities.Replace(text)) {
		out.WriteString(strings.TrimLeft(line, " \t"))
	}
	return out.String()
}

// tagged returns the content of each <name> element. The files only look like XML.
func tagged(text, name string) []string {
	var contents []string
	for {
		_, rest, found := strings.Cut(text, "<"+name)
		if !found || rest == "" {
			return contents
		}
		text = rest
		if rest[0] != '>' && rest[0] != ' ' {
			continue
		}
		_, rest, _ = strings.Cut(rest, ">")
		content, after, closed := strings.Cut(rest, "</"+name+">")
		if !closed {
			return contents
		}
		contents = append(contents, strings.TrimSpace(content))
		text = after
	}
}

// addPhaseDependency resolves 03-01, 3.1, 01 and 03-01-PLAN.md. Whatever is not
// of this phase is work that came before it.
func (r *reading) addPhaseDependency(lane *draft, text string) {
	if prose.SaysNone(text) {
		return
	}
	text, _, _ = strings.Cut(path.Base(text), " (")
	text = phaseName.ReplaceAllString(planEnding.ReplaceAllString(text, ""), "$1-$2")
	phase, _, _ := strings.Cut(lane.ID[len(prefixOf(lane.ID)):], "-")
	phase = prefixOf(lane.ID) + phase
	spellings := []string{text, strings.Replace(text, ".", "-", 1)}
	if match := planNumber.FindStringSubmatch(text); match != nil {
		spellings = append(spellings, phase+"-"+match[1])
	}
	id := phaseID.FindStringSubmatch(strings.TrimPrefix(strings.TrimPrefix(text, "Plan "), "plan "))
	if id != nil {
		text = id[1] + "-" + id[2]
		spellings = append(spellings, text)
	}
	for i, spelling := range spellings {
		if other := r.lookup().find(spelling); other != nil && (other != lane || i == 0) {
			lane.DependsOn = append(lane.DependsOn, other.ID)
			return
		}
	}
	if !strings.ContainsAny(text, digits) {
		// Words with no number may mean a plan of this phase as well as an earlier one.
		lane.unclearLine = lane.DependsLine
	}
	lane.DependsOn = append(lane.DependsOn, text)
	if id == nil || looseID(id[1]) != looseID(phase) {
		lane.External = append(lane.External, text)
	}
}
