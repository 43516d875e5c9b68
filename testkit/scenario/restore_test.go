package scenario

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"planlane/action"
	"planlane/engine/ledger"
	"planlane/internal/gh"
	"planlane/internal/gh/admin"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withDoctor plays a scenario on each host, with the workflow that tells doctor which it is.
func withDoctor(t *testing.T, play func(*world)) {
	bothHosts(t, models, func(w *world) {
		if w.host.bot() == fakegithub.AppBot {
			files, err := action.Workflows(action.WorkflowOptions{Uses: "acme/planlane@v1", AppSlug: fakegithub.AppSlug})
			require.NoError(w, err)
			w.admin.Push("main", fakegithub.Change{Files: map[string]string{action.WorkWorkflowPath: string(files[action.WorkWorkflowPath])}})
		}
		w.approved()
		w.label(w.maintainer, "planlane:wave")
		play(w)
	})
}

func (w *world) tokenOf(login string) gh.Options {
	return gh.Options{URL: w.URL(), Authenticated: gh.Token(w.UserToken(login), w.transport)}
}

// planlaneProgram is the path of the real program in Go's build cache, where `go run` keeps it from one test run to the next.
var planlaneProgram = sync.OnceValues(func() (string, error) {
	// The first run links the program in a temporary folder, and the second finds it in the cache.
	var path []byte
	var err error
	for range 2 {
		if path, err = exec.Command("go", "run", "-exec", "echo", "planlane/cmd/planlane").Output(); err != nil {
			break
		}
	}
	return strings.TrimSpace(string(path)), err
})

// planlane runs the real program in an empty folder, as someone with a token. An error holds what it wrote to stderr.
func (w *world) planlane(login string, arguments ...string) (stdout []byte, err error) {
	if testing.Short() {
		w.Skip("it builds planlane and starts a server")
	}
	program, err := planlaneProgram()
	require.NoError(w, err)
	standIn, err := url.Parse(w.URL())
	require.NoError(w, err)
	server := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(standIn) }, Transport: throughWorld{w}})
	defer server.Close()

	command := exec.Command(program, append(arguments, "--github-url", server.URL, "--repo", fakegithub.Repo)...)
	command.Dir = w.TempDir()
	command.Env = []string{"GH_ENTERPRISE_TOKEN=" + w.UserToken(login), "GIT_CEILING_DIRECTORIES=" + filepath.Dir(command.Dir)}
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err = command.Output()
	if err != nil {
		return stdout, fmt.Errorf("%w: %s", err, &stderr)
	}
	return stdout, nil
}

func (w *world) restoreAs(login string) error {
	_, err := w.planlane(login, "doctor", "--restore-ledger")
	return err
}

// diagnosis is what doctor says of the ledger.
func (w *world) diagnosis() (said string) {
	// Other checks fail, as the folder has no workflows.
	report, failure := w.planlane("admin", "doctor", "--format", "json")
	var findings []struct{ Check, Level, Message, Next string }
	require.NoError(w, json.Unmarshal(report, &findings), failure)
	for _, finding := range findings {
		if finding.Check == "ledger" {
			said += fmt.Sprintln(finding.Level, finding.Message, finding.Next)
		}
	}
	return said
}

func (w *world) restore() {
	w.Helper()
	require.Regexp(w, "^fail .*--restore-ledger", w.diagnosis())
	require.NoError(w, w.restoreAs("admin"))
	require.Regexp(w, "^ok ", w.diagnosis())
}

// guardLedger creates the rulesets, and returns an admin's client to read them with.
func (w *world) guardLedger() *admin.Client {
	arguments := []string{"init", "--github", "--action", "acme/planlane@v1"}
	if w.host.bot() == fakegithub.AppBot {
		arguments = append(arguments, "--app", fakegithub.AppSlug)
	}
	said, err := w.planlane("admin", arguments...)
	require.NoError(w, err, string(said))
	github, err := admin.Open(w.Context(), w.tokenOf("admin"), fakegithub.Repo)
	require.NoError(w, err)
	return github
}

// forge pushes a record that claims more writes than any, under the subject of a ledger commit.
func (w *world) forge(as fakegithub.Person, change fakegithub.Change) {
	path := ledger.RecordPath(w.pull)
	change.Message = w.commits(ledger.Branch)[0].Message
	change.Files = map[string]string{path: strings.Replace(w.File(ledger.Branch, path), `"sequence": `, `"sequence": 9`, 1)}
	as.Push(ledger.Branch, change)
}

func TestDoctorRestoresExactlyWhatPlanlaneLastWrote(t *testing.T) {
	for name, damage := range map[string]func(*world){
		"deleted":         func(w *world) { w.writer.DeleteBranch(ledger.Branch) },
		"rewound":         func(w *world) { w.writer.Reset(ledger.Branch, w.commits(ledger.Branch)[2].SHA) },
		"a landing":       func(w *world) { w.writer.Reset(ledger.Branch, branch) },
		"forged author":   func(w *world) { w.forge(w.writer, fakegithub.Change{Author: w.host.bot()}) },
		"by the same bot": func(w *world) { w.forge(w.As(w.host.bot()), fakegithub.Change{}) },
		"by another bot":  func(w *world) { w.forge(w.As("other[bot]"), fakegithub.Change{Signed: true}) },
		"an old first parent": func(w *world) {
			w.forge(w.writer, fakegithub.Change{Parent: w.commits(ledger.Branch)[2].SHA, Merge: ledger.Branch})
		},
		"signed, but put there by a person": func(w *world) {
			good := w.Head(ledger.Branch)
			w.As(w.host.bot()).Push("elsewhere", fakegithub.Change{Parent: good, Message: w.commits(good)[0].Message, Signed: true})
			w.writer.Reset(ledger.Branch, "elsewhere")
		},
		"more pushes than a page of the log": func(w *world) {
			for range 120 {
				w.writer.Push(ledger.Branch, fakegithub.Change{})
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			withDoctor(t, func(w *world) {
				good := w.Head(ledger.Branch)
				damage(w)
				damaged := w.Head(ledger.Branch)
				github := w.guardLedger()
				rules, err := github.RulesetsOn(w.Context(), ledger.Branch)
				require.NoError(w, err)
				err = w.restoreAs("maintainer")
				require.ErrorContains(w, err, "only an admin")

				w.restore()

				assert.Equal(w, good, w.Head(ledger.Branch))
				assert.Equal(w, damaged, w.Head(gh.CommitBackupRef(damaged)), "what was taken off is kept")
				after, err := github.RulesetsOn(w.Context(), ledger.Branch)
				require.NoError(w, err)
				assert.Equal(w, rules, after)
				w.say(w.maintainer, "/planlane run")
				w.wantStatus("success", "Every lane")
				assert.Regexp(w, "^ok ", w.diagnosis())
			})
		})
	}
}

func TestARestoreJoinsALedgerThatForked(t *testing.T) {
	for name, damage := range map[string]func(*world){
		"deleted": func(w *world) { w.writer.DeleteBranch(ledger.Branch) },
		"rewound": func(w *world) { w.writer.Reset(ledger.Branch, w.commits(ledger.Branch)[2].SHA) },
	} {
		t.Run(name, func(t *testing.T) {
			withDoctor(t, func(w *world) {
				old := w.Head(ledger.Branch)
				damage(w)
				w.writer.Push("tax", fakegithub.Change{Files: map[string]string{planPath: task("2", "tax.txt", "none")}})
				other := w.writer.Open(fakegithub.NewPull{Head: "tax"})
				w.settle()
				anew := w.Head(ledger.Branch)
				w.reconcile()
				w.wantStatus("error", "ledger cannot be trusted")
				paid := len(w.paid)

				w.restore()
				w.sweep()

				for pull, commit := range map[int]string{w.pull: old, other: anew} {
					for _, path := range []string{ledger.RecordPath(pull), ledger.ReviewPath(pull), ledger.ClaimPath(pull)} {
						require.NotEmpty(w, w.File(commit, path))
						assert.Equal(w, w.File(commit, path), w.File(ledger.Branch, path))
					}
				}
				assert.Len(w, w.paid, paid, "nothing is paid for twice")
				w.say(w.maintainer, "/planlane run")
				w.wantStatus("success", "Every lane")
				assert.Regexp(w, "^ok ", w.diagnosis())
			})
		})
	}
}

func TestAKeptRecordCountsOnlyIfItIsPlanlanesAndWhole(t *testing.T) {
	withDoctor(t, func(w *world) {
		history := w.commits(ledger.Branch)
		w.forge(w.writer, fakegithub.Change{Author: w.host.bot()})
		forged := w.Head(ledger.Branch)
		w.writer.Reset(ledger.Branch, history[3].SHA)
		writer, err := gh.New(w.tokenOf("writer"), fakegithub.Repo)
		require.NoError(w, err)

		for _, commit := range []string{forged, history[2].SHA, w.head()} {
			require.NoError(w, writer.SetRef(w.Context(), gh.RecordBackupRef(w.pull), commit))
			w.reconcile()

			w.wantStatus("error", "ledger cannot be trusted")
			assert.Equal(w, history[3].SHA, w.Head(ledger.Branch))
			assert.Regexp(w, "^fail ", w.diagnosis())
		}
	})
}

func TestARestoreGivesWayToAPushThatItHasNotSeen(t *testing.T) {
	withDoctor(t, func(w *world) {
		w.writer.Push(ledger.Branch, fakegithub.Change{})
		github := w.guardLedger()
		var late string
		w.once(named("MoveBranch"), func() fakegithub.Fault {
			late = w.writer.Push(ledger.Branch, fakegithub.Change{})
			return fakegithub.Fault{}
		})

		err := w.restoreAs("admin")

		require.ErrorContains(w, err, "was not restored")
		assert.Equal(w, late, w.Head(ledger.Branch))
		rules, err := github.RulesetsOn(w.Context(), ledger.Branch)
		require.NoError(w, err)
		assert.Equal(w, "never", rules[0].OwnBypass)
		w.restore()
	})
}

func TestAnOrganizationsRulesetStopsARestoreOnlyIfItForbidsTheMove(t *testing.T) {
	withDoctor(t, func(w *world) {
		good := w.Head(ledger.Branch)
		w.guardLedger()
		w.InheritRule("Keep branches", "deletion")
		w.As(w.host.bot()).Push(ledger.Branch, fakegithub.Change{})

		err := w.restoreAs("admin")

		require.NoError(w, err)
		assert.Equal(w, good, w.Head(ledger.Branch))

		w.InheritRule("Keep history", "non_fast_forward")
		damaged := w.As(w.host.bot()).Push(ledger.Branch, fakegithub.Change{})

		err = w.restoreAs("admin")

		require.ErrorContains(w, err, `"Keep history" binds planlane-state`)
		assert.Equal(w, damaged, w.Head(ledger.Branch))
	})
}

func TestDoctorDoesNotCondemnALedgerForAShortLog(t *testing.T) {
	w := newWorld(t, newAction, models, false)
	w.As(w.host.bot()).Push("elsewhere", fakegithub.Change{Message: ledger.Subject(fakegithub.RepoID, 1), Signed: true})
	w.admin.Reset(ledger.Branch, "elsewhere")

	assert.Regexp(t, "^unknown .*shows none of Planlane's pushes", w.diagnosis())
}

func TestDoctorRestoresNothingThatPlanlaneNeverWrote(t *testing.T) {
	w := newWorld(t, newAction, models, false)
	forged := w.writer.Push(ledger.Branch, fakegithub.Change{Message: ledger.Subject(fakegithub.RepoID, 1), Author: w.host.bot()})

	err := w.restoreAs("admin")

	require.ErrorContains(t, err, "no commit of github-actions's to restore")
	assert.Equal(t, forged, w.Head(ledger.Branch))
}
