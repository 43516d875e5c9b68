package dialect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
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
		if b.Kind == markdown.Text && (kind == expectedField || b.Label == "" && strings.HasPrefix(b.Text, "Expected ")) {
			return b
		}
		if kind != runField || b.Kind != markdown.Text {
			break
		}
	}
	return nil
}

func (d *describer) fence(i int) {
	b, context := &d.body[i], d.context()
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
	d.commands(i, prose.FencedCommands(b.Label, b.Text, setting), d.intro)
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
	if d.commandCount += len(commands); d.commandCount > maxCommands {
		d.refuse(d.lane.Source, d.body[i].Line, fmt.Sprintf("the plan names more than %d commands", maxCommands))
		return
	}
	expected := ""
	if b := d.expectation(i); b != nil {
		expected = b.Text
		if b.Value == "" && b.Label != "" && i+2 < len(d.body) {
			expected = d.body[i+2].Text
		}
		expected = expected[:min(len(expected), maxExpected)]
	}
	general := prose.Expects(expected)
	if general == prose.Unstated && (isFailingStep(intro) || isFailingStep(d.step)) {
		general = prose.Fails
	}
	for _, command := range commands {
		d.lane.Red = cmp.Or(prose.Expects(command.Expected), general) == prose.Fails
		if !d.lane.Red {
			d.lane.addVerify(d.body[i].Line, command.Passing(command.Expected+" "+expected))
			d.lane.greenAfter = nil
		}
	}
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

// withoutMentions drops a command that another spells out in full: a step's
// title says "go vet", and its body "cd api && go vet ./...".
func withoutMentions(scripts []string) []string {
	if len(scripts) < 2 || len(scripts) > 32 {
		return scripts
	}
	all := slices.Clone(scripts)
	return slices.DeleteFunc(scripts, func(script string) bool {
		return slices.ContainsFunc(all, func(other string) bool {
			return !strings.HasPrefix(other, script) && !strings.Contains(other, "! ") && strings.Contains(other+" ", " "+script+" ")
		})
	})
}

// takeChecks gives a lane the commands of text that was read apart from it.
func (l *draft) takeChecks(inner *draft) {
	for _, script := range inner.Verify {
		l.addVerify(l.Line, script)
	}
}

// readAutomated reads the content of gsd's <automated> tag.
func (r *reading) readAutomated(lane *draft, script string) {
	if !prose.IsCommand(script) {
		r.describeEmbedded(lane, dedent(script), prose.Checks, false)
		return
	}
	for _, command := range prose.Script(script) {
		lane.addVerify(lane.Line, command.Passing(""))
	}
}
