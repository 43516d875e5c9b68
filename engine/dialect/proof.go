package dialect

import (
	"fmt"
	"regexp"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
	"planlane/engine/plan"
)

var (
	// announcesFailure matches a step that is run to see it fail.
	announcesFailure = regexp.MustCompile(`(?i)\b(verify|confirm|expect|ensure|watch|see|should|must|check|prove)\w*\b( [\w'-]+){0,4}? (fails?|failure|(?-i:RED))\b([^ ]|$| (with|because|for|first|before|as|on|\W))` +
		`|\b(write|add|create|run)\b( [\w-]+){0,2} failing\b|^\W*(step \d+\W+)?(?-i:RED)\b[^/]|\((?-i:RED)\)|(验证|确认|预期).{0,12}失败|失敗(する)?.{0,6}確認`)
	mentionsRunning = regexp.MustCompile(`(?i)\b(run|verif|test|build|check|confirm|validat|compile)|运行|验证|実行|確認`)
	laterLane       = regexp.MustCompile(`(?i)\b(?:after|once|until|when) ((?:tasks?|steps?) .{1,40}|T\d.{0,40})`)
)

// setting says how firmly body[i] offers its commands as checks.
func (d *describer) setting(i int) prose.Setting {
	switch {
	case d.context() == verifyField, d.expectation(i) != nil:
		return prose.Checks
	case d.context() == acceptanceField:
		return prose.Criteria
	case d.body[i].Kind == markdown.Fence && d.step != nil && prose.LeadsWithCheck(d.step.Text):
		return max(prose.Criteria, d.style.setting)
	}
	return d.style.setting
}

// expectation returns the "Expected:" line that follows body[i].
func (d *describer) expectation(i int) *markdown.Block {
	for next := i + 1; next < min(len(d.body), i+4); next++ {
		b := &d.body[next]
		kind := kindOf(b.Label)
		isExpectation := kind == expectedField || b.Label == "" && strings.HasPrefix(b.Text, "Expected ")
		if b.Kind == markdown.Text && isExpectation {
			return b
		}
		if kind != runField || b.Kind != markdown.Text {
			break
		}
	}
	return nil
}

func (d *describer) fence(i int) {
	b := &d.body[i]
	context := d.context()
	if context == asideField || context == commitField {
		return
	}
	setting := d.setting(i)
	if d.intro != nil && setting != prose.Checks {
		// The fence is output, or the content of a file.
		intro := d.intro.Text
		if kindOf(d.intro.Label) == expectedField || prose.LeadsWithWrite(intro) && !mentionsRunning.MatchString(afterLast(intro[max(len(intro)-maxExpected, 0):], " and ")) {
			return
		}
	}
	commands := prose.FencedCommands(b.Label, b.Text, setting)
	d.commands(i, commands, d.intro)
	// Among checks, a block that follows a sentence or another block may show output or code.
	followsLabel := d.intro != nil && d.intro == &d.body[max(i-1, 0)] && d.intro.Value == ""
	isOffered := followsLabel && (kindOf(d.intro.Label) == verifyField || kindOf(d.intro.Label) == runField)
	if isOffered && !prose.HasStatements(commands) {
		d.leaveUnread(b.Line, b.Text)
	}
}

// run reads the value of a "Run:" line.
func (d *describer) run(i int, value string) {
	commands := prose.InlineCommands("Run "+value, d.setting(i))
	d.commands(i, commands, &d.body[i])
	if strings.HasPrefix(value, "`") && !prose.HasStatements(commands) {
		d.leaveUnread(d.body[i].Line, plain(value))
	}
}

// leaveUnread reports text that is offered to be run, and in which no command was found.
func (d *describer) leaveUnread(line int, text string) {
	d.lane.LeftOut = append(d.lane.LeftOut, plan.LeftOut{Line: line, Command: titleOf(text), Reason: prose.Unreadable})
}

func afterLast(text, separator string) string {
	if at := strings.LastIndex(text, separator); at >= 0 {
		return text[at:]
	}
	return ""
}

// commands keeps those that should pass. If the last should fail, the lane is red.
func (d *describer) commands(i int, commands []prose.Command, intro *markdown.Block) {
	if len(commands) == 0 {
		return
	}
	context := d.commandContext(i, intro)
	if !d.countCommands(d.lane, d.body[i].Line, commands, context) {
		return
	}
	for _, command := range commands {
		check := command.Check(context)
		if d.isSpelledOutBelow(i, check.Script) {
			continue
		}
		d.lane.addCheck(d.body[i].Line, check)
		if check.Outcome != prose.Unstated {
			d.lane.Red = check.Outcome == prose.Fails
		}
		if check.Script != "" {
			d.lane.greenAfter = nil
		}
		if check.ToJudge != "" && !d.context().holdsCriteria() {
			d.expectations = append(d.expectations, fmt.Sprintf("`%s`: %s", titleOf(check.ToJudge), titleOf(context.Expected)))
		}
	}
}

// countCommands refuses a plan that names too many, and reports whether it may be read on.
func (r *reading) countCommands(lane *draft, line int, commands []prose.Command, context prose.Context) bool {
	for _, command := range commands {
		statements, bytes := command.Size(context)
		r.commandCount += statements
		r.commandBytes += bytes
	}
	if r.commandBytes > maxCommandBytes {
		r.refuseOversized(lane.Source, line, commandsTooLong)
	}
	if r.textCost() > plan.MaxFileBytes {
		r.refuseOversized(lane.Source, line, "the plan is larger than 4 MiB once its commands are counted three times")
	}
	if r.commandCount > maxCommands {
		r.refuseOversized(lane.Source, line, fmt.Sprintf("the plan names more than %d commands", maxCommands))
	}
	return !r.plan.Oversized
}

func (d *describer) commandContext(i int, intro *markdown.Block) prose.Context {
	expected := ""
	if b := d.expectation(i); b != nil {
		expected = b.Text
		if b.Value == "" && b.Label != "" && i+2 < len(d.body) {
			expected = d.body[i+2].Text
		}
		expected = expected[:min(len(expected), maxExpected)]
	}
	outcome := prose.Expects(expected)
	if outcome == prose.Unstated && (isFailingStep(intro) || isFailingStep(d.step)) {
		outcome = prose.Fails
	}
	isAsked := d.asksToRun || intro != nil && kindOf(intro.Label) == runField
	return prose.Context{Expected: expected, Outcome: outcome, IsAsked: isAsked, ForPerson: d.isForPerson(i), FolderOf: d.folderOf}
}

// maxTitleDistance is how many blocks above a command its title is looked for.
const maxTitleDistance = 16

// isForPerson reports whether body[i] is under a title such as "Manual smoke test":
// that of its lane, its step, or a heading or list that holds it.
func (d *describer) isForPerson(i int) bool {
	if asksForPerson(d.lane.Title) || d.step != nil && titleAsksForPerson(d.step) {
		return true
	}
	for above := max(i-maxTitleDistance, 0); above <= i; above++ {
		if titleAsksForPerson(&d.body[above]) && markdown.End(d.body[:i+1], above) > i {
			return true
		}
	}
	return false
}

func titleAsksForPerson(b *markdown.Block) bool {
	const titleBytes = 60
	return b.Kind != markdown.Fence && asksForPerson(b.Text[:min(len(b.Text), titleBytes)])
}

// isSpelledOutBelow reports whether a step's title only mentions a command: it
// says "go vet", and the next block says "cd api && go vet ./...".
func (d *describer) isSpelledOutBelow(i int, script string) bool {
	if script == "" || d.step != &d.body[i] || i+1 == len(d.body) {
		return false
	}
	below := &d.body[i+1]
	holdsCommand := below.Kind == markdown.Fence || kindOf(below.Label) == runField
	return holdsCommand && strings.Contains(below.Text[:min(len(below.Text), maxExpected)], script)
}

// maxExpected is as far into a text as its outcome is looked for.
const maxExpected = 400

func isFailingStep(b *markdown.Block) bool {
	if b == nil {
		return false
	}
	text := b.Text[:min(len(b.Text), maxExpected)]
	return prose.Expects(text) == prose.Fails && announcesFailure.MatchString(text)
}

// expected notes "Expected after Task 2 lands".
func (d *describer) expected(f field) {
	text := f.label + " " + f.value[:min(len(f.value), maxExpected)]
	if !strings.ContainsAny(text, digits) {
		return
	}
	if match := laterLane.FindStringSubmatch(text); match != nil && (d.exact || !strings.HasPrefix(strings.ToLower(match[1]), "step")) {
		d.lane.greenAfter = referencesIn(match[1])
	}
}

func (l *draft) addCheck(line int, check prose.Check) {
	if check.Script != "" && !l.runsInBlock(check.Script) {
		l.addVerify(line, check.Script)
	}
	for _, command := range check.LeftOut {
		command.Line = line
		l.LeftOut = append(l.LeftOut, command)
	}
}

// runsInBlock reports whether the lane's last block has this line, as when "Expected" goes through its commands one by one.
func (l *draft) runsInBlock(script string) bool {
	if len(l.Verify) == 0 {
		return false
	}
	lines := "\n" + l.Verify[len(l.Verify)-1] + "\n"
	before, _, found := strings.Cut(lines, "\n"+script+"\n")
	// After a cd, a variable or a condition, the same line may test something else.
	return found && !containsAny(before, "cd ", "=", "then", "do\n")
}

// takeChecks gives a lane the commands of text that was read apart from it.
func (l *draft) takeChecks(inner *draft) {
	for _, script := range inner.Verify {
		l.addVerify(l.Line, script)
	}
	l.addCheck(l.Line, prose.Check{LeftOut: inner.LeftOut})
}

// readAutomated reads the content of gsd's <automated> tag.
func (r *reading) readAutomated(lane *draft, text string) {
	command, isScript := prose.Script(text)
	if !isScript {
		r.describeEmbedded(lane, dedent(text), prose.Checks, false)
		return
	}
	if r.countCommands(lane, lane.Line, []prose.Command{command}, prose.Context{}) {
		lane.addCheck(lane.Line, command.Check(prose.Context{FolderOf: r.folderOf}))
	}
}
