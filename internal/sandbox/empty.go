package sandbox

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"

	"mvdan.cc/sh/v3/syntax"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/internal/fakegithub"
	"planlane/internal/fakemodel"
	"planlane/internal/folder"
	"planlane/internal/install"
)

// scriptedKeys are the built-in models that --empty can answer for.
var scriptedKeys = []string{"opus48", "sol"}

// newcomer is what --empty adds to the first line of --serve.
type newcomer struct {
	// Planlane is the program, and Action what to give init as --action.
	Planlane string `json:"planlane"`
	Action   string `json:"action"`
	// Config goes at the end of the config that init wrote.
	Config string `json:"config"`
}

func welcome(built tools, modelsURL string) *newcomer {
	const scripted = "models:\n" +
		"  opus48: {base_url: %[1]q, harness: command, command: [%[3]s]}\n" +
		"  sol: {base_url: %[2]q, api: chat, harness: command, command: [%[3]s]}\n"
	return &newcomer{built.planlane, actionName, fmt.Sprintf(scripted, modelsURL, modelsURL+"/v1", strconv.Quote(built.agent)) + settings}
}

// secrets are what jobs get, as NAME=VALUE. An empty repository has the built-in models' keys stored already.
func (s *sandbox) secrets() []string {
	if !s.empty {
		return []string{fakemodel.KeyEnv + "=" + fakemodel.Key}
	}
	var secrets []string
	for _, key := range scriptedKeys {
		name := catalog.Builtin()[key].KeyEnv
		s.github.SetSecret(install.DefaultEnvironment, name)
		secrets = append(secrets, name+"="+fakemodel.Key)
	}
	return secrets
}

// initialize runs `planlane init` beside a config, and returns the files that are then there.
func (s *sandbox) initialize(ctx context.Context, planlane, settings string) (map[string][]byte, error) {
	project := install.Folder(filepath.Join(s.dir, "init"))
	if err := project.Write(config.Path, []byte(settings)); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, planlane, "init", "--action", actionName)
	if s.host == hostApp {
		cmd.Args = append(cmd.Args, "--app", fakegithub.AppSlug)
	}
	// The temporary folder may lie inside a repository of the user's.
	cmd.Dir, cmd.Env = string(project), []string{"GIT_CEILING_DIRECTORIES=" + s.dir}
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("planlane init: %w\n%s", err, output)
	}
	return folder.Read(string(project))
}

// provideBinary stands in for the action's script that downloads or builds Planlane.
func (s *sandbox) provideBinary(planlane string) error {
	output, err := syntax.Quote("binary="+planlane, syntax.LangBash)
	if err != nil {
		return err
	}
	return install.Folder(filepath.Join(s.dir, "action")).Write("action/start.sh", []byte("echo "+output+` >>"$GITHUB_OUTPUT"`+"\n"))
}
