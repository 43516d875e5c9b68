package jail

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ReadVariable names the environment variable that lists more folders to show
// read-only, in the form of PATH.
const ReadVariable = "PLANLANE_JAIL_READ"

// The jail starts from nothing and adds these. Showing the whole root read-only
// would leave every socket on it, such as Docker's, open to connect to.
var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/nix/store"}

// toolchainVariables each name a folder that a toolchain needs.
var toolchainVariables = []string{
	"ANDROID_HOME", "DOTNET_ROOT", "GOROOT", "JAVA_HOME", "PLAYWRIGHT_BROWSERS_PATH", "PYENV_ROOT", "RBENV_ROOT", "RUNNER_TOOL_CACHE", "RUSTUP_HOME",
}

// Toolchains returns the folder of each toolchain that the job's environment names, by its variable.
// The jail shows each of them.
func Toolchains(getenv func(string) string) map[string]string {
	found := map[string]string{}
	for _, name := range toolchainVariables {
		folder := getenv(name)
		if name == "RUSTUP_HOME" && folder == "" {
			// rustup would look under the jail's empty home.
			folder = filepath.Join(getenv("HOME"), ".rustup")
		}
		if resolve(folder) != "" {
			found[name] = folder
		}
	}
	return found
}

// view is the part of the host's file system that every jailed program sees.
type view struct {
	workspace, home string
	// private folders are never shown whole, though a toolchain inside one may be.
	private []string
	shown   []string
	// mounts are bubblewrap's first arguments, and seals its last.
	mounts, seals []string
}

func newView(workspace, private string, getenv func(string) string) (view, error) {
	v := view{workspace: workspace, home: resolve(getenv("HOME")), private: privateFolders(private, getenv), seals: []string{"--remount-ro", "/"}}
	for _, folder := range systemFolders {
		v.mounts = append(v.mounts, "--ro-bind-try", folder, folder)
	}
	// bubblewrap leaves /proc/sys writable for root, even with no capabilities.
	v.mounts = append(v.mounts, "--proc", "/proc", "--ro-bind", "/proc/sys", "/proc/sys", "--dev", "/dev", "--tmpfs", "/tmp")
	for _, folder := range v.private {
		if withinAny(folder, systemFolders) && !slices.Contains(systemFolders, folder) {
			v.mounts = append(v.mounts, "--tmpfs", folder)
			v.seals = append(v.seals, "--remount-ro", folder)
		}
	}

	for _, folder := range filepath.SplitList(getenv(ReadVariable)) {
		if !v.show(folder) {
			return view{}, fmt.Errorf("%s lists %q, which the jail cannot show: give the absolute path of a folder that "+
				"exists, is outside the checkout, and holds neither the home folder nor the runner's files", ReadVariable, folder)
		}
	}
	for _, folder := range slices.Sorted(maps.Values(Toolchains(getenv))) {
		v.show(folder)
	}
	for _, folder := range filepath.SplitList(getenv("PATH")) {
		v.showProgramFolder(filepath.Clean(folder))
	}
	v.showLinkedPrograms(getenv("PATH"))
	return v, nil
}

// showProgramFolder also adds the toolchain that the folder is part of, which its programs need.
// But a folder straight under the home, such as ~/.cargo, is also where credentials are kept,
// and a checkout in the home is a person's own project.
func (v *view) showProgramFolder(folder string) {
	prefix := filepath.Dir(folder)
	isTopFolder := filepath.Dir(resolve(prefix)) == v.home || filepath.Dir(prefix) == "/"
	isOwnProject := within(resolve(prefix), v.home) && resolve(prefix+"/.git") != ""
	if isInToolchain(folder) && !isTopFolder && !isOwnProject {
		v.show(prefix)
	}
	v.show(folder)
}

// isInToolchain reports whether a folder of programs has their libraries beside it. Anyone may call a folder bin.
func isInToolchain(folder string) bool {
	prefix := filepath.Dir(folder)
	if filepath.Base(folder) == "bin" {
		return resolve(prefix+"/lib") != "" || resolve(prefix+"/libexec") != ""
	}
	return strings.HasSuffix(folder, "/node_modules/.bin")
}

// showLinkedPrograms adds the packages that links on PATH lead into, as installers such as pipx make them.
// It follows no other link, which could lead to a person's own projects.
func (v *view) showLinkedPrograms(searchPath string) {
	seen := map[string]bool{"": true}
	for _, folder := range filepath.SplitList(searchPath) {
		folder = resolve(folder)
		if seen[folder] || within(folder, v.workspace) {
			continue
		}
		seen[folder] = true
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if entry.Type() == fs.ModeSymlink {
				v.showPackageOf(resolve(filepath.Join(folder, entry.Name())))
			}
		}
	}
}

func (v *view) showPackageOf(program string) {
	if program == "" || v.shows(program) {
		return
	}
	if rest, inOpt := strings.CutPrefix(program, "/opt/"); inOpt {
		name, _, _ := strings.Cut(rest, "/")
		v.show("/opt/" + name)
	}
	if parent, _, found := strings.Cut(program, "/lib/node_modules/"); found {
		v.show(parent + "/lib/node_modules")
	}
	// A Python environment links to an interpreter, which may be in a folder of its own.
	if prefix := filepath.Dir(filepath.Dir(program)); resolve(prefix+"/pyvenv.cfg") != "" && v.show(prefix) {
		if python, err := os.Readlink(prefix + "/bin/python"); err == nil {
			v.showProgramFolder(filepath.Dir(python))
		}
	}
}

// privateFolders returns, outermost first, a person's own folder and those with the job's tokens, scripts and command files.
func privateFolders(own string, getenv func(string) string) []string {
	folders := []string{own, "/tmp", os.TempDir(), getenv("HOME"), getenv("RUNNER_TEMP")}
	for _, name := range []string{"GITHUB_ENV", "GITHUB_EVENT_PATH"} {
		folders = append(folders, filepath.Dir(getenv(name)))
	}
	// A self-hosted runner keeps its own credentials above _work/_temp.
	if runner := filepath.Join(getenv("RUNNER_TEMP"), "..", ".."); resolve(filepath.Join(runner, ".runner")) != "" {
		folders = append(folders, runner)
	}
	for i, folder := range folders {
		folders[i] = resolve(folder)
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(folder string) bool { return folder == "" || folder == "/" })
}

// show adds a folder read-only, and reports whether that was safe and possible.
func (v *view) show(folder string) bool {
	source := resolve(folder)
	holds := func(other string) bool { return within(other, source) }
	meetsWorkspace := within(source, v.workspace) || holds(v.workspace)
	if source == "" || meetsWorkspace || slices.ContainsFunc(v.private, holds) {
		return false
	}
	for _, place := range []string{source, filepath.Clean(folder)} {
		if !v.shows(place) {
			v.mounts = append(v.mounts, "--ro-bind", source, place)
			v.shown = append(v.shown, place)
		}
	}
	return true
}

func (v *view) shows(path string) bool {
	inSystem := withinAny(path, systemFolders) && !withinAny(path, v.private)
	return inSystem || within(path, v.workspace) || withinAny(path, v.shown)
}

// resolve returns the real path, or "" for one that is relative or does not exist.
func resolve(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(path) {
		return ""
	}
	return resolved
}

func within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(path, folder) })
}
