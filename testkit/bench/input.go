package bench

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const planPath = "PLAN.md"

// size is an input: a repository, a pull request to it, and a prompt.
type size struct {
	files, changed, comments, lanes int
	promptKiB                       int
	rounds                          int
}

func sizes(env *Env) [2]size {
	return pick(env,
		[2]size{
			{files: 100, changed: 5, comments: 5, lanes: 10, promptKiB: 100, rounds: 9},
			{files: 100_000, changed: 3000, comments: 1000, lanes: 1000, promptKiB: 1000, rounds: 5},
		},
		[2]size{
			{files: 10, changed: 1, lanes: 1, promptKiB: 1, rounds: 1},
			{files: 400, changed: 350, comments: 120, lanes: 20, promptKiB: 10, rounds: 1},
		})
}

func (s size) String() string {
	return fmt.Sprintf("%d files, %d changed, %d comments, %d lanes", s.files, s.changed, s.comments, s.lanes)
}

// sourceFile names a file of the tree. There are twenty to a folder, and fifty folders to the one above.
func sourceFile(i int) string { return fmt.Sprintf("src/%d/%d/%d.go", i/1000, i/20, i) }

// plan has lanes that each change one of the tree's files and add one. Every tenth waits for the one before. A new edition has a new digest.
func (s size) plan(edition int) string {
	var text strings.Builder
	for lane := 1; lane <= s.lanes; lane++ {
		needs := "none"
		if lane%10 == 0 {
			needs = fmt.Sprint("Task ", lane-1)
		}
		added := fmt.Sprintf("new/part-%d-%d.txt", lane, edition)
		fmt.Fprintf(&text, "### Task %d: Write part %[1]d\n\n**Blocked by:** %s\n\n**Files:**\n- Modify: `%s`\n- Create: `%s`\n\n- [ ] Write it\n\nRun: `test -s %[4]s`\nExpected: PASS\n\n",
			lane, needs, sourceFile((lane-1)*(s.files/s.lanes)), added)
	}
	return text.String()
}

// checkout is a git repository on disk with the plan, and files of 2 KiB.
type checkout struct{ dir, commit string }

func (e *Env) checkout(ctx context.Context, s size) (checkout, error) {
	if made, found := e.checkouts[s]; found {
		return made, nil
	}
	dir, err := os.MkdirTemp(e.Dir, "checkout")
	if err != nil {
		return checkout{}, err
	}
	for i := range s.files {
		name := filepath.Join(dir, sourceFile(i))
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return checkout{}, err
		}
		if err := os.WriteFile(name, []byte(strings.Repeat(fmt.Sprintf("%15d\n", i%1000), 128)), 0o644); err != nil {
			return checkout{}, err
		}
	}
	if err := os.WriteFile(filepath.Join(dir, planPath), []byte(s.plan(0)), 0o644); err != nil {
		return checkout{}, err
	}
	made := checkout{dir: dir}
	for _, command := range []string{"init -q", "add -A", "commit -qm start", "rev-parse HEAD"} {
		if made.commit, err = git(ctx, dir, strings.Fields(command)...); err != nil {
			return checkout{}, err
		}
	}
	if e.checkouts == nil {
		e.checkouts = map[size]checkout{}
	}
	e.checkouts[s] = made
	return made, nil
}

func git(ctx context.Context, dir string, arguments ...string) (string, error) {
	settings := []string{"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "user.name=writer", "-c", "user.email=writer@example.com"}
	return output(ctx, dir, []string{"GIT_CONFIG_NOSYSTEM=1"}, "git", append(settings, arguments...)...)
}

// command gets none of the user's environment but PATH.
func command(ctx context.Context, dir string, environment []string, program string, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Dir = dir
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, environment...)
	return cmd
}

// output runs a command, and returns what it printed.
func output(ctx context.Context, dir string, environment []string, program string, arguments ...string) (string, error) {
	cmd := command(ctx, dir, environment, program, arguments...)
	printed, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%.2000s", cmd, err, printed)
	}
	return strings.TrimSpace(string(printed)), nil
}
