package stack

import (
	"go/version"
	"path"
	"regexp"

	"golang.org/x/mod/modfile"
)

var goVersion = regexp.MustCompile(`(?m)^(?:go\s+|toolchain\s+go)(\d+\.\d+)`)

// detectGo takes each module as a project, since `./...` stops at another's folder, unless a go.work uses it.
func detectGo(r *repository, folders []string) []Project {
	var projects []Project
	workspaces := folderSet{}
	used := folderSet{}
	for _, folder := range folders {
		project := Project{Folder: folder, Tool: "Go", Network: []string{"go"}}
		manifests := r.text(folder, "go.mod", "go.work")
		command := "go"
		packages := "./..."
		switch {
		case r.has(folder, "go.work"):
			workspaces[folder] = true
			for _, module := range usedModules(r, folder) {
				used[module] = true
				manifests += "\n" + r.text(module, "go.mod")
			}
			project.Tool = "Go workspace"
			packages = `$(go list -m -f '{{.Path}}/...')`
		case used[folder] || !r.hasGoCode(folder):
			continue
		case workspaces.around(folder) != "":
			command = "GOWORK=off go"
		}
		if !r.has(folder, "vendor/modules.txt") {
			project.Setup = []string{in(folder, command+" mod download")}
		}
		project.Verify = []string{in(folder, command+" test "+packages)}
		project.toolchains = []toolchain{{"go", newestGo(manifests)}}
		projects = append(projects, project)
	}
	return projects
}

func usedModules(r *repository, folder string) []string {
	work, err := modfile.ParseWork("go.work", []byte(r.text(folder, "go.work")), nil)
	if err != nil {
		return nil
	}
	var modules []string
	for _, use := range work.Use {
		modules = append(modules, path.Join(folder, use.Path))
	}
	return modules
}

// hasGoCode is false for a module below the root that only pins tools, where `go test` would fail for want of a package.
func (r *repository) hasGoCode(folder string) bool {
	for _, name := range r.below(folder) {
		if path.Ext(name) == ".go" && path.Base(name) != "tools.go" {
			return true
		}
	}
	return folder == "."
}

// newestGo passes over versions before 1.21, when the line `go` did not yet say which release a module needs.
func newestGo(manifests string) string {
	newest := ""
	for _, match := range goVersion.FindAllStringSubmatch(manifests, -1) {
		if version.Compare("go"+match[1], "go1.21") >= 0 && version.Compare("go"+match[1], "go"+newest) > 0 {
			newest = match[1]
		}
	}
	return newest
}
