package harness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"planlane/catalog"
)

// installVariables let a package manager find the user's own registry. No key is among them.
var installVariables = strings.Fields("HOME TMPDIR NPM_CONFIG_REGISTRY npm_config_registry NPM_CONFIG_USERCONFIG npm_config_cache PIP_INDEX_URL")

// Install puts the pinned release of each model's first harness under dir,
// side by side, unless it is already there. Pass dir on as Task.Tools.
func Install(ctx context.Context, dir string, getenv func(string) string, models ...catalog.Model) error {
	var group errgroup.Group
	wanted := map[catalog.Harness]bool{}
	for _, m := range models {
		if harness := m.Harnesses[0]; !harness.IsCustom() && !wanted[harness] {
			wanted[harness] = true
			group.Go(func() error {
				if err := install(ctx, dir, getenv, harness); err != nil {
					return fmt.Errorf("install %s: %w", harness.Release(), err)
				}
				return nil
			})
		}
	}
	return group.Wait()
}

func install(ctx context.Context, dir string, getenv func(string) string, harness catalog.Harness) error {
	folder := installFolder(dir, harness)
	done := filepath.Join(folder, ".installed")
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	if err := errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o755)); err != nil {
		return err
	}
	for _, argv := range adapters[harness].install(folder, harness.Release()) {
		program := FindProgram(argv[0], getenv("PATH"))
		if program == "" {
			return fmt.Errorf("%s is not on PATH; set it up in an earlier step", argv[0])
		}
		// Running outside the checkout keeps its .npmrc from choosing the registry.
		process := Process{Argv: append([]string{program}, argv[1:]...), Dir: folder, Env: inherit(getenv, slices.Concat(basicVariables, proxyVariables, installVariables))}
		ended, failed := execute(ctx, nil, process, "", maxOutputBytes)
		if failed != nil {
			return fmt.Errorf("%s %w", argv[0], failed)
		}
		if ended.exit != nil {
			return fmt.Errorf("%s ended with %w: %s", argv[0], ended.exit, excerpt(ended.stderr))
		}
	}
	if FindProgram(string(harness), installedPath(dir, harness)) == "" {
		return errors.New("the package has no program for this platform")
	}
	return os.WriteFile(done, nil, 0o644)
}

// installFromNPM skips install scripts, which would run outside the jail, in a job that holds keys.
func installFromNPM(folder, release string) [][]string {
	return [][]string{{"npm", "install", "--ignore-scripts", "--prefix", folder, "--no-audit", "--no-fund", "--loglevel", "error", release}}
}

var pinVersion = regexp.MustCompile(`[\d.]+$`)

// installFolder is absolute, and named for the version so that a new pin never meets an old install.
func installFolder(dir string, harness catalog.Harness) string {
	folder, _ := filepath.Abs(filepath.Join(dir, string(harness)+"-"+pinVersion.FindString(harness.Release())))
	return folder
}

// installedPath returns, in the form of PATH, the folders of an install that may hold the program.
func installedPath(dir string, harness catalog.Harness) string {
	root := installFolder(dir, harness)
	folders, _ := fs.Glob(os.DirFS(root), adapters[harness].bin)
	for i, folder := range folders {
		folders[i] = filepath.Join(root, folder)
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}
