package rules_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"planlane/engine/rules"
)

func TestProgramsAreThoseThatACommandCannotPassWithout(t *testing.T) {
	for command, want := range map[string]string{
		"cd web && CI=1 pnpm test | tee log":                   "cd pnpm tee",
		`test -z "$(gofmt -l .)"`:                              "test gofmt",
		"./check.sh; $TOOL run; .venv/bin/pytest":              "",
		"command -v lint || true; if hash x; then x; fi; make": "make",
		"go install example.com/lint@v1 && lint":               "go",
		"make && source .venv/bin/activate && pytest":          "make",
		"export PATH=$PWD/bin:$PATH; tool":                     "",
		"PATH=bin:$PATH tool":                                  "",
		"check() { helper; }; check":                           "",
		"echo 'unclosed":                                       "",
	} {
		assert.Equal(t, want, strings.Join(rules.Programs([]string{command}), " "), command)
	}
}

func TestOnlyACommandThatTalksToDockersDaemonNeedsDocker(t *testing.T) {
	for command, want := range map[string]bool{
		"docker compose up -d && npm test": true,
		"cd api; docker build .":           true,
		"docker compose config --quiet":    false,
		"grep -q docker README.md":         false,
		"docker rm old || true; make test": false,
	} {
		assert.Equal(t, want, rules.NeedsDocker(command), command)
	}
}
