package planning

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"planlane/engine/plan"
)

// pathLike matches one word that has a slash or a file's extension.
var pathLike = regexp.MustCompile(`^\S*(?:/\S*|\.\pL\w*)$`)

// CutDocument splits a command's words into the path on their first line and
// the guidance below it. Words that are a goal come back whole, with no path.
func CutDocument(tree *plan.Tree, words string) (document, rest string) {
	line, below, _ := strings.Cut(words, "\n")
	line = strings.TrimSpace(line)
	if tree.Kinds[line] == 0 {
		line = strings.Trim(line, "`\"'")
	}
	name := path.Clean(line)
	if tree.Kinds[name] != 0 || tree.HasFolder(name) || pathLike.MatchString(line) {
		return name, below
	}
	return "", words
}

// checkDocument refuses what the listing alone shows to be no document. The planner's job judges the content.
func checkDocument(tree *plan.Tree, name string) error {
	switch {
	case !fs.ValidPath(name):
		return fmt.Errorf("%.200q is outside the repository; name a file inside it", name)
	case tree.Kinds[name] == plan.File:
		return nil
	case tree.Kinds[name] != 0:
		return fmt.Errorf("%.200q is a symlink or a submodule; name a regular file", name)
	case name == "." || tree.HasFolder(name):
		return fmt.Errorf("%.200q is a folder; name one file in it, or give a goal of several words", name)
	}
	return fmt.Errorf("%.200q is not a file of the repository; correct the path or add the file, or give a goal of several words", name)
}

// takeDocument makes the document an input. If it is a file of the plan to revise, it only names that plan.
func (a *Assignment) takeDocument(tree *plan.Tree, name string) error {
	if err := checkDocument(tree, name); err != nil {
		return err
	}
	if a.Previous != nil && slices.Contains(a.Previous.Plan.Sources, name) {
		return nil
	}
	if a.InPlace() {
		return fmt.Errorf("the plan %s has no place to record a document; delete it to plan from %.200q, or say what to change in it", a.Path, name)
	}
	a.Document = name
	return nil
}

// Topic is the name of a document without its folder and extension. A plan that is made from it is named for that.
func Topic(document string) string {
	base := path.Base(document)
	return cmp.Or(slug(strings.TrimSuffix(base, path.Ext(base))), "plan")
}
