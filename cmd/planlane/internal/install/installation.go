// Package install sets a repository up for Planlane: its config, its workflows
// and its settings on GitHub. It also reads back what a repository has.
package install

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"planlane/action"
	"planlane/catalog/config"
	"planlane/catalog/textfile"
)

// maxFileBytes is above GitHub's own limit on a workflow.
const maxFileBytes = 1 << 20

// Paths are the files that make up an installation.
var Paths = []string{config.Path, config.LongPath, config.ThunderkitPath, action.LoopWorkflowPath, action.WorkWorkflowPath, action.SweepWorkflowPath, action.BuildWorkflowPath}

// Files holds those of Paths that a repository has.
type Files map[string][]byte

// Reader returns a repository's file, or nil if there is none.
type Reader func(path string) ([]byte, error)

// ReadFiles reads an installation.
func ReadFiles(read Reader) (Files, error) {
	files := Files{}
	for _, path := range Paths {
		content, err := read(path)
		if err != nil {
			return nil, err
		} else if content != nil {
			files[path] = content
		}
	}
	return files, nil
}

// ConfigPath is the config that counts, or "".
func (f Files) ConfigPath() string { return config.PathIn(f) }

// Config loads the config, or returns the defaults if there is none.
func (f Files) Config() (*config.Config, error) {
	return config.LoadFiles(f)
}

// Same reports whether the file has this content, in either kind of line ending.
func (f Files) Same(path string, content []byte) bool {
	return (f[path] == nil) == (content == nil) && textfile.Text(f[path]) == textfile.Text(content)
}

// Diff shows how the file would change with this content.
func (f Files) Diff(path string, content []byte) string {
	return udiff.Unified("a/"+path, "b/"+path, textfile.Text(f[path]), textfile.Text(content))
}

// Options works out the choices that the workflows were written with. What they do not show is left empty.
func (f Files) Options() action.WorkflowOptions {
	var options action.WorkflowOptions
	work, err := ParseWorkflow(f[action.WorkWorkflowPath])
	if err != nil {
		return options
	}
	for _, id := range work.JobIDs() {
		job := work.Jobs[id]
		for _, step := range job.Steps {
			options.LandingApp = options.LandingApp || step.With["landing-token"] != ""
			if step.Duty() == "verify" {
				options.SeparateReviews = step.With["review"] != "true"
			}
			if step.Duty() != "lane" {
				continue
			}
			options.Uses = filledIn(step.Uses)
			options.AppSlug = filledIn(step.With["app"])
			options.Binary = literal(step.With["binary"])
			options.Environment = literal(job.Environment.Name)
			options.Secrets = slices.DeleteFunc(slices.Sorted(maps.Keys(step.Env)), func(name string) bool { return !strings.Contains(step.Env[name], "secrets.") })
			if len(job.RunsOn) == 1 {
				options.RunsOn = literal(job.RunsOn[0])
			}
		}
	}
	return options
}

// RunsLoop reports whether a workflow runs Planlane's loop.
func (f Files) RunsLoop() bool {
	loop, err := ParseWorkflow(f[action.LoopWorkflowPath])
	return err == nil && len(loop.JobsWith("reconcile")) > 0
}

// IsPlaceholder reports whether a value is still the one that the example workflows have.
func IsPlaceholder(value string) bool {
	return value == "APP-SLUG" || strings.HasPrefix(value, "OWNER/") || strings.HasSuffix(value, "@REF")
}

func filledIn(value string) string {
	if IsPlaceholder(value) {
		return ""
	}
	return literal(value)
}

func literal(value string) string {
	if strings.Contains(value, "${{") {
		return ""
	}
	return value
}

// Folder is a repository's root on disk. No link in it leads a read or a write outside.
type Folder string

// Read is a Reader. It refuses a path with a link on it, where GitHub would see other files than Planlane does.
func (f Folder) Read(name string) ([]byte, error) {
	for part := name; part != "."; part = path.Dir(part) {
		if info, err := os.Lstat(filepath.Join(string(f), part)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return nil, fmt.Errorf("%s is a symbolic link, which GitHub does not follow\n  put a copy of what it leads to in its place", part)
		}
	}
	file, err := os.OpenInRoot(string(f), filepath.FromSlash(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB\n  shorten it, or move it away", name, maxFileBytes>>20)
	}
	return content, err
}

// Write creates or replaces a file.
func (f Folder) Write(path string, content []byte) error {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return err
	}
	defer root.Close()
	path = filepath.FromSlash(path)
	if err := root.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return root.WriteFile(path, content, 0o666)
}
