package stack

import "regexp"

var rustChannel = regexp.MustCompile(`(?m)^\s*(?:channel\s*=\s*["'])?(\w[\w.-]*)(?:["'].*|\s*)$`)

func detectRust(r *repository, folders []string) []Project {
	isWorkspace := func(folder string) bool {
		var manifest struct{ Workspace *struct{} }
		r.readTOML(folder, "Cargo.toml", &manifest)
		return manifest.Workspace != nil
	}
	var projects []Project
	for _, g := range r.groups(folders, isWorkspace, "Cargo.lock") {
		fetch := "cargo fetch"
		if r.has(g.folder, "Cargo.lock") {
			fetch += " --locked"
		}
		test := "cargo test"
		if len(g.members) > 0 {
			test += " --workspace"
		}
		projects = append(projects, Project{
			Folder: g.folder, Tool: g.tool("Cargo"), Network: []string{"crates"},
			Setup: []string{in(g.folder, fetch)}, Verify: []string{in(g.folder, test)},
			toolchains: []toolchain{{"cargo", r.version(g.folder, rustChannel, "rust-toolchain.toml", "rust-toolchain")}},
		})
	}
	return projects
}
