package sandbox

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

//go:embed shell.sh
var shellFunctions string

// writeShellFile saves the address as a file for a person's shell to source.
func (s *sandbox) writeShellFile(a address) error {
	var script strings.Builder
	set := func(name, value string) { fmt.Fprintf(&script, "%s=%s\n", name, shellWord(value)) }
	set("api_url", a.APIURL)
	set("repo", a.Repo)
	set("git_url", a.GitURL)
	set("admin_git_url", s.gitURL("admin", a.Tokens["admin"]))
	if a.newcomer != nil {
		set("action", a.Action)
		set("config", a.Config)
	}
	set("export GITHUB_API_URL", a.APIURL)
	set("export GH_TOKEN", a.Tokens["admin"])
	fmt.Fprintf(&script, "export PATH=%s:\"$PATH\"\n", shellWord(filepath.Join(s.dir, "bin")))

	script.WriteString("token_of() {\n  case $1 in\n")
	for _, login := range people {
		fmt.Fprintf(&script, "  %s) echo %s ;;\n", login, a.Tokens[login])
	}
	fmt.Fprintf(&script, "  *) echo \"sandbox: nobody is called $1; give one of %s\" >&2 ;;\n  esac\n}\n", strings.Join(people, ", "))
	return os.WriteFile(a.Shell, []byte(script.String()+shellFunctions), 0o600)
}

// shellWord quotes text for bash or zsh.
func shellWord(text string) string {
	quoted, _ := syntax.Quote(text, syntax.LangBash) // It fails only for a NUL, which no path or URL has.
	return quoted
}
