package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-github/v66/github"
	"mvdan.cc/sh/v3/syntax"

	"planlane/internal/gh"
)

const (
	keyFile      = "private-key.pem"
	secretFile   = "webhook-secret"
	settingsFile = "app.env"
	ignoreFile   = ".gitignore"
)

// folder is the absolute path of the place for the credentials.
type folder string

// created is a new App, and what its owner does next.
type created struct {
	Slug, Folder, InstallURL string
	// Serve and Init are commands.
	Serve, Init string
}

// reserveFolder makes a folder that only its owner can enter, and that git ignores.
func reserveFolder(name string) (folder, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	f := folder(name)
	if f.inUse() {
		return "", fmt.Errorf("%s is not empty, and may hold another App's key\n  move it away, or name a new folder with --dir", name)
	}
	if err := os.MkdirAll(name, 0o700); err != nil {
		return "", fmt.Errorf("--dir: %w", err)
	}
	if err := errors.Join(os.Chmod(name, 0o700), f.write(ignoreFile, "*\n")); err != nil {
		return "", fmt.Errorf("--dir: %w", err)
	}
	return f, nil
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// inUse passes over what a run that was killed has left.
func (f folder) inUse() bool {
	entries, _ := os.ReadDir(string(f))
	ignored, _ := os.ReadFile(f.path(ignoreFile))
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != ignoreFile || string(ignored) != "*\n" })
}

func (f folder) releaseIfUnused() {
	if !f.inUse() {
		_ = os.Remove(f.path(ignoreFile))
		_ = os.Remove(string(f))
	}
}

func (f folder) write(name, content string) error {
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Sync(), file.Close())
}

func (f folder) save(app *github.AppConfig, githubURL string) (*created, error) {
	settings := fmt.Sprintf("PLANLANE_APP_ID=%d\nPLANLANE_GITHUB_URL=%s\nPLANLANE_PRIVATE_KEY_FILE=%s\nPLANLANE_WEBHOOK_SECRET_FILE=%s\n",
		app.GetID(), githubURL, f.path(keyFile), f.path(secretFile))
	if err := errors.Join(f.write(keyFile, app.GetPEM()), f.write(secretFile, app.GetWebhookSecret()), f.write(settingsFile, settings)); err != nil {
		return nil, err
	}
	common := []string{"--app-id", fmt.Sprint(app.GetID())}
	if githubURL != gh.PublicAPI {
		common = append(common, "--github-url", githubURL)
	}
	return &created{
		Slug: app.GetSlug(), Folder: string(f), InstallURL: app.GetHTMLURL() + "/installations/new",
		Serve: commandLine("planlane-app serve", append([]string{"--private-key-file", f.path(keyFile), "--webhook-secret-file", f.path(secretFile)}, common...)),
		Init:  commandLine("planlane init --github", append([]string{"--app", app.GetSlug()}, common...)),
	}, nil
}

func commandLine(command string, arguments []string) string {
	words := []string{command}
	for _, argument := range arguments {
		// Only a NUL cannot be quoted.
		quoted, _ := syntax.Quote(argument, syntax.LangBash)
		words = append(words, quoted)
	}
	return strings.Join(words, " ")
}
