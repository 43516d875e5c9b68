package prose

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxCommandBytes = 4096
	// maxScriptBytes and maxOpeners bound nesting, since the shell parser recurses.
	maxScriptBytes = 4 * maxCommandBytes
	maxOpeners     = 200
)

// Command is a line or a block of shell that a text asks to run.
type Command struct {
	statements []*statement
	// least is the worth that makes a statement a check.
	least worth
	// vouched is set when the text says that all of this is commands.
	vouched bool
	// isWork is set for a block among instructions, most of which the lane's agent does once.
	isWork bool
	// directory is where the text says to run it.
	directory string
	// unparsed counts the bytes that were not shell syntax.
	unparsed int
	// unreadLines are lines of a script that were meant as commands, and are none that is known here.
	unreadLines []string
}

// HasStatements reports whether anything was found in the text, to run or to report.
func HasStatements(commands []Command) bool {
	return slices.ContainsFunc(commands, func(c Command) bool { return len(c.statements)+len(c.unreadLines) > 0 })
}

// Size returns how many statements were read, and how much text Check has to look at.
func (c *Command) Size(context Context) (statements, bytes int) {
	for _, s := range c.statements {
		bytes += len(s.text) + len(s.expected)
		if s.searches() || s.worth == probe || s.worth == launch {
			bytes += len(context.Expected)
		}
	}
	// Text that was no command after all was parsed too.
	return len(c.statements) + len(c.unreadLines), bytes + c.unparsed
}

// statement is one command of a script, with all that "&&", "||" and "|" join to it.
type statement struct {
	text string
	// gap is what stands between it and the statement before, comments included.
	gap string
	// node is nil if the text is not shell. Its offsets less start are offsets into text.
	node  *syntax.Stmt
	start int
	calls []call
	// worth is that of its best call that can be run.
	worth worth
	// barred is that of its worst call, if one cannot be run.
	barred worth
	// assigns is set when it only sets variables.
	assigns bool
	// problem says why it cannot be a check.
	problem string
	// expected is what the text says of the outcome, next to it.
	expected string
}

// parsers are kept because making one costs more than parsing a command.
var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

func parseShell(source string) []*syntax.Stmt {
	if len(source) > maxScriptBytes || strings.Count(source, "(")+strings.Count(source, "{") > maxOpeners {
		return nil
	}
	parser, _ := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(strings.NewReader(source), "")
	if err != nil {
		return nil
	}
	return file.Stmts
}

// read adds the statements of source, and reports whether it was shell syntax.
func (c *Command) read(source, expected string) bool {
	nodes := parseShell(source)
	if len(nodes) == 0 {
		c.unparsed += min(len(source), maxScriptBytes)
		c.addUnparsed(source)
		return false
	}
	gap := "\n"
	for i, node := range nodes {
		next := len(source)
		if i+1 < len(nodes) {
			next = int(nodes[i+1].Pos().Offset())
		}
		start := int(node.Pos().Offset())
		end := endOf(source, node, next)
		s := &statement{text: source[start:end], gap: gap, node: node, start: start, calls: callsOf(source, node)}
		gap = source[end:next]
		s.expected = expected + expectedIn(gap)
		s.rate(c.vouched)
		c.statements = append(c.statements, s)
	}
	return true
}

// addUnparsed keeps text that starts as a command does, so that it can be reported.
func (c *Command) addUnparsed(source string) {
	args := strings.Fields(source[:min(len(source), maxName)])
	if len(args) == 0 || !IsCommand(source) {
		return
	}
	s := &statement{text: source, calls: []call{{args: withoutWrappers(args)}}}
	s.rate(c.vouched)
	if s.problem == "" {
		s.problem = "is not a command that bash can read"
	}
	c.statements = append(c.statements, s)
}

// endOf returns where a statement ends: before its ";", but after its here-documents.
func endOf(source string, node *syntax.Stmt, next int) int {
	end := int(node.End().Offset())
	if node.Semicolon.IsValid() && !node.Background {
		end = int(node.Semicolon.Offset())
	}
	for inner := range syntax.Preorder(node) {
		if redirect, ok := inner.(*syntax.Redirect); ok && redirect.Hdoc != nil {
			end = max(end, int(redirect.Hdoc.End().Offset()))
		}
	}
	end = max(min(end, next), int(node.Pos().Offset()))
	return len(strings.TrimRight(source[:end], " \t\n"))
}

// callsOf returns each simple command in a statement.
func callsOf(source string, node *syntax.Stmt) []call {
	var calls []call
	var nestedUntil uint
	for inner := range syntax.Preorder(node) {
		switch inner.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			nestedUntil = max(nestedUntil, inner.End().Offset())
		}
		statement, ok := inner.(*syntax.Stmt)
		if !ok {
			continue
		}
		var args []string
		switch command := statement.Cmd.(type) {
		case *syntax.TestClause, *syntax.ArithmCmd:
			args = []string{"[", "expression", "]"}
		case *syntax.CallExpr:
			for _, arg := range command.Args {
				args = append(args, sourceOf(source, arg))
			}
		}
		if len(args) > 0 {
			rest := strings.TrimLeft(source[min(int(statement.End().Offset()), len(source)):], " \\\n")
			followed := statement.Background || strings.HasPrefix(rest, "&")
			calls = append(calls, call{args: withoutWrappers(args), followed: followed, nested: statement.Pos().Offset() < nestedUntil})
		}
	}
	return calls
}

func sourceOf(source string, node syntax.Node) string {
	end := min(int(node.End().Offset()), len(source))
	return source[min(int(node.Pos().Offset()), end):end]
}

// expectedIn keeps a comment that trails a command or states its outcome.
func expectedIn(gap string) string {
	trailing, below, _ := strings.Cut(gap, "\n")
	below, _, _ = strings.Cut(below, "\n")
	if strings.Contains(strings.ToLower(below), "expect") {
		return trailing + below
	}
	return trailing
}

var (
	quotedText  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|(?s:<<.*)`)
	placeholder = regexp.MustCompile(`<[a-zA-Z][\w./ -]*[a-zA-Z]>|(^| )(\.\.\.|…)( |$)| / |[^$]\{\w+\}`)
	pastCommit  = regexp.MustCompile(`\bHEAD[~^]|\bgit diff .*\w\.\.`)
	homePath    = regexp.MustCompile(`^["']?(?:~/|/home/|/Users/|/mnt/|[A-Z]:[/\\])`)
)

// rate sets all that the statement's own text decides.
func (s *statement) rate(vouched bool) {
	for i, c := range s.calls {
		value := c.rate(vouched || s.worth >= probe)
		s.calls[i].worth = value
		if value >= endless {
			s.barred = max(s.barred, value)
		} else {
			s.worth = max(s.worth, value)
		}
	}
	s.assigns = s.node != nil && onlyAssigns(s.node.Cmd)
	switch {
	case s.assigns && s.worth < proof:
		s.worth = glue
		s.barred = unfamiliar
	case s.node != nil && s.node.Background:
		s.worth = starter
	}
	switch {
	case s.barred == endless:
		s.problem = runsOn
	case s.barred == outward:
		s.problem = "acts outside the checkout"
	case s.barred == versioning:
		s.problem = "does work with git"
	case s.hasPlaceholder():
		s.problem = "has a placeholder"
	case ContainsAny(s.text, "HEAD", "git diff") && pastCommit.MatchString(s.text):
		s.problem = "compares with the writer's commits"
	case slices.ContainsFunc(s.calls, call.readsHome):
		s.problem = "needs a file on the writer's machine"
	}
}

func onlyAssigns(command syntax.Command) bool {
	switch command := command.(type) {
	case *syntax.DeclClause, *syntax.FuncDecl:
		return true
	case *syntax.CallExpr:
		return len(command.Args) == 0
	}
	return false
}

func (s *statement) hasPlaceholder() bool {
	if !ContainsAny(s.text, "<", "…", "{", " ...", " / ") || strings.Contains(s.text, "$((") {
		return false
	}
	return placeholder.MatchString(quotedText.ReplaceAllString(s.text, `""`))
}

// readsHome looks at the last argument alone, since a search may have such a path as its pattern.
func (c call) readsHome() bool {
	return probes[c.args[0]] && homePath.MatchString(c.args[len(c.args)-1])
}

// lastCall returns the words of the call that gives the statement its output, or nil.
func (s *statement) lastCall() []string {
	for _, c := range slices.Backward(s.calls) {
		if !c.nested {
			return c.args
		}
	}
	return nil
}

// lastPipeline returns the part of the statement that runs last, unless the
// statement already decides for itself what that part's status means.
func (s *statement) lastPipeline() string {
	node := s.node
	if chain, ok := node.Cmd.(*syntax.BinaryCmd); ok && chain.Op == syntax.AndStmt {
		node = chain.Y
	}
	pipe, isBinary := node.Cmd.(*syntax.BinaryCmd)
	_, isCall := node.Cmd.(*syntax.CallExpr)
	isPipeline := isCall || isBinary && pipe.Op != syntax.OrStmt
	if !isPipeline || node.Negated || s.assigns || s.hasHereDocument() {
		return ""
	}
	return s.text[max(int(node.Pos().Offset())-s.start, 0):]
}

func (s *statement) hasHereDocument() bool {
	return strings.Contains(s.text, "<<") && strings.Contains(s.text, "\n")
}
