package dialect

import (
	"regexp"
	"strconv"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
)

// fieldKind is what a label such as "Blocked by:" introduces.
type fieldKind uint8

const (
	otherField fieldKind = iota
	filesField
	needsField
	blocksField
	togetherField
	parallelField
	besideField
	waveField
	modelField
	effortField
	skillField
	runField
	expectedField
	verifyField
	acceptanceField
	commitField
	// asideField holds background, whose paths and commands are not the lane's work.
	asideField
	interfacesField
	goalField
	constraintsField
)

func (k fieldKind) holdsCriteria() bool { return k == verifyField || k == acceptanceField }

var fieldKinds = func() map[string]fieldKind {
	kinds := map[string]fieldKind{}
	for kind, labels := range map[fieldKind]string{
		filesField: `files,file,file(s,files touched,files affected,affected files,files changed,changed files,files involved,files likely touched,target files,
			target file,output files,file changes,file path,location,paths,writes,write scope,owns,touches,文件,涉及文件,修改文件,文件列表,目标文件,檔案,
			ファイル,対象ファイル,파일,archivos,arquivos,fichiers,dateien,файлы`,
		needsField: `depends on,dependson,depends,dependency,dependencies,deps,blocked by,blockedby,blocked-by,depends-on,requires,prerequisite,prerequisites,
			after,依赖,前置,前置任务,前置依赖,依賴,依存,의존성,depende de,зависит от`,
		blocksField:   `blocks,unblocks,阻塞`,
		togetherField: `must land together with,must land together,must land with,land together with,lands with,land with`,
		parallelField: `parallel,can parallel,can run in parallel,parallelizable,parallelisable,parallel-safe`,
		besideField:   `parallel with,can run in parallel with`,
		waveField:     `wave,parallel group,parallelization,parallelisation,波次`,
		modelField:    `model`,
		effortField:   `effort`,
		skillField:    `skill,skills`,
		runField:      `run,command,commands,运行,执行,実行,실행`,
		expectedField: `expected,expect,expected output,expected result,expected results,预期,期望,预期结果,预期输出,期待,예상`,
		verifyField: `verify,verification,verification commands,verification command,validate,validation,test command,pre-commit,qa,
			qa scenarios,agent-executed qa scenarios,automated verification,验证,驗證,検証,검증`,
		acceptanceField: `acceptance,acceptance criteria,done,done when,done criteria,definition of done,success criteria,criteria,
			completion standard,must have,must haves,验收标准,验收,完成标准,受け入れ基準,完了条件`,
		commitField: `commit,commit message,提交`,
		asideField: `reference,references,read,read first,context,background,why,why each reference matters,must not do,do not,
			recommended agent profile,skills evaluated but omitted,requirements,requirement,validates,leverage,prompt,covers,spec,note,notes,
			evidence,review,问题,参考,要件,需求`,
		interfacesField:  `interface,interfaces,接口`,
		goalField:        `goal,objective,core objective,quick summary,summary,overview,目标,概要`,
		constraintsField: `constraints,global constraints,must not have,guardrails,non-goals,out of scope,约束`,
	} {
		for label := range strings.SplitSeq(labels, ",") {
			kinds[strings.TrimSpace(label)] = kind
		}
	}
	return kinds
}()

// filesToChange matches "Files to modify", "New files" and the like.
var filesToChange = regexp.MustCompile(`^(files?( to)? (creat|modif|chang|updat|edit|delet|remov|touch|add|writ)[a-z/ ]*|(new|modified|create|modify|test|deleted) files?)$`)

func kindOf(label string) fieldKind {
	kind, known := fieldKinds[label]
	switch {
	case known || label == "":
		return kind
	case strings.Contains(label, "file") && filesToChange.MatchString(label):
		return filesField
	case strings.HasPrefix(label, "expected "):
		return expectedField
	case strings.HasSuffix(label, " references"), strings.HasPrefix(label, "files to re"):
		return asideField
	}
	return otherField
}

type field struct {
	kind         fieldKind
	label, value string
}

// maxFields bounds the fields of one line, each of which may read the blocks below it.
const maxFields = 8

// fieldsOf splits "Dependencies: Blocked by: T1 | Parallel: yes" into its fields.
func fieldsOf(b *markdown.Block) []field {
	if b.Label == "" || b.Kind == markdown.Fence {
		return nil
	}
	fields := []field{{kindOf(b.Label), b.Label, b.Value}}
	if !strings.ContainsAny(b.Value, ":：") {
		return fields
	}
	first := fields[0].kind
	// A pipe in a command is not a separator.
	isCommand := first.holdsCriteria() || first == runField
	wrapsField := first == needsField || first == waveField
	var pieces [][]string
	for i, part := range markdown.SplitOutsideCode(fieldSeparators.Replace(b.Value), " | ") {
		label, value := markdown.SplitLabel(part)
		kind := kindOf(label)
		isField := kind != otherField || label != "" && !isCommand
		switch {
		case i == 0 && kind != otherField && wrapsField:
			fields[0] = field{kind: kind, label: label}
			pieces = [][]string{{value}}
		case i == 0:
			pieces = [][]string{{part}}
		case len(fields) < maxFields && isField:
			fields = append(fields, field{kind: kind, label: label})
			pieces = append(pieces, []string{value})
		case len(fields) < maxFields && !isCommand && parseWaveTitle(part) != nil:
			fields, pieces = append(fields, field{kind: waveField}), append(pieces, []string{part})
		default:
			pieces[len(pieces)-1] = append(pieces[len(pieces)-1], part)
		}
	}
	for i := range fields {
		fields[i].value = strings.Join(pieces[i], " | ")
	}
	return fields
}

var fieldSeparators = strings.NewReplacer(" · **", " | **", ". **", ". | **", "; **", " | **")

// plain strips the markup around a short value.
func plain(value string) string {
	value, _, _ = strings.Cut(value, "\n")
	return strings.Trim(value, " *_`\"'[].")
}

const maxTitle = 200

// titleOf makes one short line of a heading or an item.
func titleOf(text string) string {
	title := strings.Join(strings.Fields(strings.ReplaceAll(text[:min(len(text), 4*maxTitle)], "**", "")), " ")
	title = strings.TrimLeft(title, ":：.)—–- ")
	if runes := []rune(title); len(runes) > maxTitle {
		return string(runes[:maxTitle-1]) + "…"
	}
	return title
}

var (
	personTag  = regexp.MustCompile(`(?i)[\[(](manual|human)\b[^\])]{0,24}[\])]|checkpoint:(human|decision)|^(manual|human)( step| task)?:`)
	personWork = regexp.MustCompile(`(?i)^manually\b|\b(manual|human)(ly)? ([\w-]+ )?(test|verif|validat|check|review|qa\b|smoke|approv|sign)|手动(测试|验证)|人工验|手動(テスト|確認)`)
)

// asksForPerson reads a title. Writing a guide to manual tests needs no person,
// and one planner calls its last agent's pass "Real Manual QA".
func asksForPerson(title string) bool {
	if !containsAny(title, "manual", "human", "checkpoint:", "手", "人") {
		return false
	}
	isManualWork := personWork.MatchString(title) && !prose.LeadsWithWrite(title) && !containsAny(title, "real manual qa")
	return personTag.MatchString(title) || isManualWork
}

// atoi reads digits that a pattern has already matched.
func atoi(number string) int {
	value, _ := strconv.Atoi(number)
	return value
}
