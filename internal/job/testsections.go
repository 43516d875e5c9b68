package job

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"

	"planlane/engine/ledger"
)

// A file that is no test may still hold tests, or their settings, in a section whose heading says so.
// Each section starts at the left margin.
const (
	// testTable is a table of TOML or INI, such as [tool.pytest.ini_options], up to the next one.
	testTable = `\[[\w\[.:-]*test[\w.:-]*\].*\n(?:[^\[\n].*\n|\n)*`
	// testBlock is a block such as `mod tests {`, or any item with an attribute such as #[cfg(test)].
	testBlock = attributes + `(?:(?:\w+[ .]){0,2}tests?\b.*` + braces + `|#\[.*\btest\b.*\n` + attributes + `.*?(?:` + braces + `|\n))`

	attributes = `(?:#\[.*\n)*`
	braces     = `\{\r?\n(?:.*\n)*?(?:\}.*\n|\z)`
)

var testSection = regexp.MustCompile(`(?m)^(?:` + testTable + `|` + testBlock + `)`)

func testSections(file ledger.Change) []byte {
	// This spares most files the regular expression.
	if !bytes.Contains(file.Content, []byte("test")) {
		return nil
	}
	return bytes.Join(testSection.FindAll(wholeLines(file), -1), nil)
}

func wholeLines(file ledger.Change) []byte {
	return slices.Concat(bytes.TrimRight(file.Content, "\n"), []byte("\n"))
}

// withChangedSections returns those of the paths whose test sections the lane changed.
func (f *testFinder) withChangedSections(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return bytes.Equal(bytes.TrimSpace(testSections(f.before[name])), bytes.TrimSpace(testSections(f.after[name])))
	})
}

// swapSections returns the files as one version has them, but with the test sections of the other at their end.
func swapSections(paths []string, code, tests map[string]ledger.Change) (files []ledger.Change) {
	for _, name := range paths {
		content := append(testSection.ReplaceAll(wholeLines(code[name]), nil), testSections(tests[name])...)
		files = append(files, ledger.Change{Path: name, Mode: cmp.Or(code[name].Mode, tests[name].Mode), Content: content})
	}
	return files
}
