package sandbox

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"planlane/engine/dialect"
	"planlane/engine/plan"
	"planlane/internal/worktree"
)

const (
	thunderkitFolder = ".thunderkit"
	placeholder      = "The sandbox made this file because the plan says that it exists.\n"
)

// proposal is a plan, moved to where Planlane looks for one.
type proposal struct {
	plan *plan.Plan
	// content has the plan's files, and those that it was made from.
	content map[string][]byte
}

// propose reads the plan in a file or folder on this machine.
func propose(given string) (*proposal, error) {
	p, err := place(given)
	if err != nil {
		return nil, fmt.Errorf("reading the plan: %w", err)
	}
	if p.plan.Dialect == "" {
		return nil, fmt.Errorf("%s is not a plan in any format that Planlane reads; docs/formats.md shows them", given)
	}
	return p, nil
}

func place(given string) (*proposal, error) {
	file, err := filepath.Abs(given)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	dir, name := filepath.Dir(file), filepath.Base(file)
	switch extension := strings.ToLower(filepath.Ext(name)); {
	case info.IsDir():
		phase := path.Join(".planning/phases", name)
		return read(phase, filesIn(file, phase))
	case filepath.Base(dir) == thunderkitFolder && (name == "plan.json" || name == "PLAN.md"):
		return readInRepository(file)
	case name == "plan.json":
		return read(path.Join(thunderkitFolder, name), filesIn(dir, thunderkitFolder))
	case name == "prd.json":
		return readAs(file, name)
	case extension == ".json":
		p, err := readAs(file, ".taskmaster/tasks/tasks.json")
		if err != nil || p.plan.Dialect != "" && !p.plan.Traits.Strict {
			return p, err
		}
		return readAs(file, path.Join(thunderkitFolder, "plan.json"))
	case filepath.Ext(name) == ".md" && info.Mode().IsRegular():
		return readPage(file)
	}
	return readAs(file, "docs/plans/"+strings.TrimSuffix(name, filepath.Ext(name))+".md")
}

// readPage puts a page in docs/plans, unless the end of its own path makes it another format.
func readPage(file string) (*proposal, error) {
	p, err := read(path.Join("docs/plans", filepath.Base(file)), filesIn(filepath.Dir(file), "docs/plans"))
	if err != nil || p.plan.Traits.Strict {
		return p, err
	}
	name := ""
	for _, part := range slices.Backward(strings.Split(filepath.ToSlash(file), "/")) {
		name = path.Join(part, name)
		if !dialect.MayBelong(name, nil) {
			continue
		}
		inPlace, err := readAs(file, name)
		if err != nil || inPlace.plan.Dialect != p.plan.Dialect {
			return inPlace, err
		}
		break
	}
	return p, nil
}

// filesIn gives each file of a folder on disk a path in the repository. Any may turn out to be part of the plan.
func filesIn(dir, folder string) map[string]string {
	onDisk := map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() {
			onDisk[path.Join(folder, entry.Name())] = filepath.Join(dir, entry.Name())
		}
	}
	return onDisk
}

// readInRepository keeps paths as they are, since a thunderkit plan names its inputs from the root.
func readInRepository(file string) (*proposal, error) {
	w, err := worktree.Open(filepath.Dir(filepath.Dir(file)))
	if err != nil {
		return nil, err
	}
	name, err := w.Rel(file)
	if err != nil {
		return nil, err
	}
	onDisk := map[string]string{}
	for other, kind := range w.Tree().Kinds {
		if kind == plan.File {
			onDisk[other] = filepath.Join(w.Root, other)
		}
	}
	return read(name, onDisk)
}

func readAs(file, name string) (*proposal, error) { return read(name, map[string]string{name: file}) }

// read loads the plan at name, given where on disk each path of the repository is.
func read(name string, onDisk map[string]string) (*proposal, error) {
	tree := &plan.Tree{Kinds: map[string]plan.Kind{}, Content: map[string][]byte{}}
	for other := range onDisk {
		tree.Kinds[other] = plan.File
	}
	err := plan.Load(tree, func() []string { return dialect.Wants(tree, name) }, func(wanted []string) (err error) {
		for _, other := range wanted {
			if tree.Content[other], err = worktree.ReadFile(onDisk[other], plan.MaxFileBytes); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	p := &proposal{plan: dialect.Read(tree, name), content: tree.Content}
	// These mark a lane as done just by being there.
	for _, record := range p.plan.Records {
		if file, exists := onDisk[record]; exists {
			if p.content[record], err = worktree.ReadFile(file, plan.MaxFileBytes); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

// pullFiles are what the pull request adds. A native plan is not among them, where it would count as a second plan.
func (p *proposal) pullFiles() map[string]string {
	files := map[string]string{}
	for name, content := range p.content {
		if name != p.plan.NativeArtifact {
			files[name] = string(content)
		}
	}
	return files
}

// prepare adds to the default branch what the plan takes for granted: the files
// that it modifies before any lane creates them.
func (p *proposal) prepare(files map[string]string) {
	if native, loaded := p.content[p.plan.NativeArtifact]; loaded {
		files[p.plan.NativeArtifact] = string(native)
	}
	created, assumed := map[string]bool{}, map[string]bool{}
	for _, lane := range p.plan.Lanes {
		for _, name := range lane.Files {
			if !lane.Done && !slices.Contains(lane.Existing, name) {
				created[name] = true
			} else if !created[name] {
				assumed[name] = true
			}
		}
	}
	// In reverse order, a path comes before any that would have to be its folder.
	taken := pathSet{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(files)), slices.Collect(maps.Keys(p.content))) {
		taken.add(name)
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(assumed))) {
		if isPlainPath(name) && taken.add(name) {
			files[name] = placeholder
		}
	}
}

// isPlainPath leaves out folders, globs, what is outside the repository, and what git or GitHub would act on.
func isPlainPath(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.ContainsAny(name, "*?\x00") && !strings.HasPrefix(name, "~") &&
		!slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
}

// pathSet holds true for each file, and false for each folder.
type pathSet map[string]bool

// add reports false if the name is in use, or if one of its folders is a file.
func (s pathSet) add(name string) bool {
	if _, used := s[name]; used {
		return false
	}
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if s[folder] {
			return false
		}
	}
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		s[folder] = false
	}
	s[name] = true
	return true
}
