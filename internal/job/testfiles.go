package job

import (
	"bytes"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// A file is a test if its path says so, or if the commands run it. They run a script that
// they start, a file that is named after their program, and a package.json whose script they call.
var (
	testPath = regexp.MustCompile(`(?i:(^|[/._-])(tests?|testdata|conftest)([/._-]|$)|(^|/)spec/|[._]spec\.)|[a-z0-9]Tests?[./]`)
	// programFile matches Makefile, justfile, vitest.config.ts and pytest.ini. Its group is the program.
	programFile = regexp.MustCompile(`^([a-z]+)(?:file|file\.ya?ml|\.config\.\w+|\.ini)$`)
	interpreter = regexp.MustCompile(`^((ba|z)?sh|source|node|tsx|python[\d.]*|ruby|perl|php)$`)

	separator  = regexp.MustCompile("[;&|()`\n]")
	assigned   = regexp.MustCompile(`^\w+=`)
	makeTarget = regexp.MustCompile(`(?m)^([\w.-]+) *:(.*(?:\n[ \t].*)*)`)
	testName   = regexp.MustCompile(`(?i)\btest\w{2,}`)
)

const packageFile = "package.json"

// testFinder tells a lane's tests, and what runs them, from the rest of its work.
type testFinder struct {
	// before and after hold the versions of each file that the lane changed, and of each that defines tasks.
	before, after map[string]ledger.Change
	// tasks holds the text of the package scripts and make targets, by name and then by folder.
	tasks map[string]map[string]string
}

func (v *verifyJob) findTests(ctx context.Context, p part) (*testFinder, error) {
	paths := slices.Concat(p.paths, differences(p.before, p.after))
	for _, name := range slices.Concat(slices.Collect(maps.Keys(v.workspace.Tree.Kinds)), pathsOf(p.after)) {
		if definesTasks(name) && v.workspace.Tree.Kinds[name] != plan.Submodule {
			paths = append(paths, name)
		}
	}
	paths = plan.Distinct(paths)
	f := &testFinder{tasks: map[string]map[string]string{}}
	var err error
	if f.before, err = v.readVersions(ctx, p.before, paths, f); err != nil {
		return nil, err
	}
	f.after, err = v.readVersions(ctx, p.after, paths, f)
	return f, err
}

// readVersions returns the paths as these changes leave them, and adds their tasks to the finder.
func (v *verifyJob) readVersions(ctx context.Context, changes []ledger.Change, paths []string, f *testFinder) (map[string]ledger.Change, error) {
	versions, err := v.workspace.Versions(ctx, changes, paths)
	byPath := make(map[string]ledger.Change, len(versions))
	for _, version := range versions {
		byPath[version.Path] = version
		for name, text := range tasksIn(version) {
			if f.tasks[name] == nil {
				f.tasks[name] = map[string]string{}
			}
			f.tasks[name][path.Dir(version.Path)] += text + "\n"
		}
	}
	return byPath, err
}

func definesTasks(name string) bool {
	base := path.Base(name)
	return base == packageFile || strings.HasSuffix(base, "file")
}

// tasksIn returns the package scripts or the make targets that a file defines.
func tasksIn(file ledger.Change) map[string]string {
	tasks := map[string]string{}
	switch {
	case path.Base(file.Path) == packageFile:
		for name, script := range gjson.GetBytes(file.Content, "scripts").Map() {
			tasks[name] = script.String()
		}
	case definesTasks(file.Path):
		for _, target := range makeTarget.FindAllSubmatch(file.Content, -1) {
			tasks[string(target[1])] += string(target[2])
		}
	}
	return tasks
}

// selectsNew reports whether the command names a test that one of the files has only after the lane's work.
func (f *testFinder) selectsNew(command string, paths []string) bool {
	for _, name := range testName.FindAll([]byte(command), -1) {
		for _, file := range paths {
			isNew := bytes.Contains(f.after[file].Content, name) && !bytes.Contains(f.before[file].Content, name)
			if isNew && !strings.Contains(file, string(name)) {
				return true
			}
		}
	}
	return false
}

// testSet is the tests of some commands.
type testSet struct {
	*testFinder
	// words are those of the commands and of the tasks that they call, and scripts the files that any of these start.
	words, scripts map[string]bool
}

func (f *testFinder) of(commands []string) testSet {
	s := testSet{testFinder: f, words: map[string]bool{".": true}, scripts: map[string]bool{}}
	for _, command := range commands {
		s.read(command)
	}
	return s
}

// read takes in a command, and the tasks that it calls at the root or in a folder that it names.
func (s testSet) read(text string) {
	var fresh []string
	for _, command := range separator.Split(text, -1) {
		previous := ""
		for _, written := range strings.Fields(command) {
			if previous == "" && assigned.MatchString(written) {
				continue
			}
			// A recipe may start with @, and a test's name may follow its file.
			written, _, _ = strings.Cut(strings.Trim(written, `"'@`), "::")
			word := strings.TrimPrefix(path.Clean(written), "../")
			isProgram := previous == "" && strings.Contains(written, "/")
			if isProgram || interpreter.MatchString(path.Base(previous)) {
				s.scripts[word] = true
			}
			if !s.words[word] {
				s.words[word] = true
				fresh = append(fresh, word)
			}
			previous = written
		}
	}
	for _, word := range fresh {
		for folder, task := range s.tasks[word] {
			if s.words[folder] {
				s.read(task)
			}
		}
	}
}

// includes reports whether the file is a test, or runs them.
func (s testSet) includes(name string) bool { return testPath.MatchString(name) || s.runs(name) }

// names reports whether the commands run the file, or are given it.
func (s testSet) names(name string) bool { return s.runs(name) || endsInOneOf(name, s.words) }

func (s testSet) runs(name string) bool {
	base := path.Base(name)
	if program := programFile.FindStringSubmatch(strings.ToLower(base)); program != nil && s.words[program[1]] {
		return true
	}
	if base != packageFile {
		return endsInOneOf(name, s.scripts)
	}
	before := tasksIn(s.before[name])
	after := tasksIn(s.after[name])
	for word := range s.words {
		// A program such as jest has its settings under its own name.
		settings := gjson.Escape(word) + "|@pretty"
		was := gjson.GetBytes(s.before[name].Content, settings)
		is := gjson.GetBytes(s.after[name].Content, settings)
		settingsChanged := (was.IsObject() || is.IsObject()) && was.Raw != is.Raw
		if settingsChanged || before[word] != after[word] {
			return true
		}
	}
	return false
}

// endsInOneOf reports whether one of the words is the file's path, from the root or from a folder that a command may be in.
func endsInOneOf(name string, words map[string]bool) bool {
	for more := true; more; {
		if words[name] {
			return true
		}
		_, name, more = strings.Cut(name, "/")
	}
	return false
}
