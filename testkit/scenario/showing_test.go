package scenario

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t testing.TB, name, got string) {
	t.Helper()
	file := filepath.Join("testdata", name)
	if *update {
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		require.NoError(t, os.WriteFile(file, []byte(got), 0o644))
	}
	want, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, string(want), got, "go test ./testkit/scenario -update rewrites it")
}

// screen is everything of Planlane's that a person sees on the pull request, less the checks of these names.
func (w *world) screen(without ...string) string {
	var screen strings.Builder
	for _, comment := range w.own() {
		fmt.Fprintf(&screen, "%s\n\n---\n\n", comment.Body)
	}
	fmt.Fprintf(&screen, "Status: %s. %s\n", w.status().State, w.status().Description)
	checks := slices.DeleteFunc(w.Checks(w.head()), func(c fakegithub.Check) bool { return slices.Contains(without, c.Name) })
	slices.SortStableFunc(checks, func(a, b fakegithub.Check) int { return strings.Compare(a.Name, b.Name) })
	for _, check := range checks {
		fmt.Fprintf(&screen, "\n---\n\n# %s: %s\n\n%s\n\n%s\n", check.Name, strings.TrimSpace(check.Status+" "+check.Conclusion), check.Title, strings.TrimSpace(check.Summary))
		for _, a := range check.Annotations {
			fmt.Fprintf(&screen, "\nAnnotation (%s) at %s:%d: %s\n", a.Level, a.Path, a.StartLine, a.Title)
		}
		for _, button := range check.Actions {
			fmt.Fprintf(&screen, "\nButton: %s\n", button.Label)
		}
	}
	return screen.String()
}

var (
	hexDigits = regexp.MustCompile(`\b[0-9a-f]{7,}\b`)
	pageID    = regexp.MustCompile(`/runs/\d+\)`)
	sequence  = regexp.MustCompile(`<!-- (planlane \d+|reply to .*) -->`)
)

// steady masks the ids that change whenever a workflow's text does.
func steady(text string) string {
	text = sequence.ReplaceAllString(text, "<!-- marker -->")
	text = pageID.ReplaceAllString(text, "/runs/1)")
	return hexDigits.ReplaceAllStringFunc(text, func(id string) string { return strings.Repeat("1234abcd", 8)[:len(id)] })
}

func TestWhatPeopleSeeInEachState(t *testing.T) {
	t.Parallel()
	for name, play := range map[string]func(*world){
		"invalid": func(w *world) {
			w.open(map[string]string{planPath: twoWaves + task("4", "docs.txt", "7")})
			w.settle()
		},
		"reviewing": func(w *world) {
			w.open(map[string]string{planPath: twoWaves})
			w.deliver()
		},
		"finding": func(w *world) {
			w.jobs = finding(blocker)
			w.reviewed()
		},
		"reviewed": (*world).reviewed,
		"approved": (*world).approved,
		"voided": func(w *world) {
			w.approved()
			w.push(map[string]string{"shop.txt": "more\n"})
			w.settle()
			w.say(w.writer, "/planlane approve")
		},
		"help": func(w *world) {
			w.reviewed()
			w.say(w.writer, "/planlane help")
		},
		"ordered":        (*world).orderShown,
		"order-too-late": (*world).approvedBeforeTheOrder,
		"running":        (*world).running,
		"failed": func(w *world) {
			w.jobs = failing("2")
			w.running()
			w.settle()
		},
		"stopped": func(w *world) {
			w.running()
			w.say(w.writer, "/planlane stop")
		},
		"paused": func(w *world) {
			w.configure(priced)
			w.jobs = costing(19.5, 6.1)
			w.running()
			w.settle()
		},
		"held": func(w *world) {
			w.configure(listed)
			w.jobs = onLanes(func(made results) {
				result := made[ledger.LaneArtifact(1)]
				result.Held = result.Changes
				result.Held = append(result.Held, written("rates.txt", "20%\n"))
				result.Changes = nil
				lane := &result.Lanes[0]
				lane.Problem = `its work is held, because it wrote outside its files: "rates.txt"`
				lane.Cause = ledger.Held
				lane.Wants = []string{"rates.txt"}
				lane.Diff = added("rates.txt", "20%")
			})
			w.running()
			w.settle()
		},
		"between-waves": func(w *world) {
			w.approved()
			w.label(w.maintainer, "planlane:wave")
		},
		"done": func(w *world) {
			w.running()
			w.settle()
		},
		"kept-over-a-push": (*world).keptOverAPush,
		"used":             (*world).usingMergedPlan,
		"used-first-part":  (*world).firstPartDone,
		"used-again":       (*world).secondPartChosen,
		"used-last-part":   (*world).secondPartDone,
		"from-issue":       (*world).plannedFromIssue,
		"removed": func(w *world) {
			w.reviewed()
			w.author.Push(branch, fakegithub.Change{Delete: []string{planPath}})
			w.settle()
		},
		"bad-config": func(w *world) {
			w.configure("merge: aproved\n")
			w.reviewed()
		},
		"no-config": func(w *world) {
			w.admin.Push("main", fakegithub.Change{Delete: []string{".github/planlane.yml"}})
			w.reviewed()
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, newAction, models, false)
			play(w)
			golden(t, "states/"+name+".md", steady(w.screen()))
		})
	}
}

func render(t testing.TB, markdown string) string {
	var page bytes.Buffer
	require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &page))
	return page.String()
}

func TestAHugePlanShrinksToGitHubsLimits(t *testing.T) {
	largeInput(t)
	bothHosts(t, models, func(w *world) {
		var plan strings.Builder
		for i := range 500 {
			plan.WriteString(strings.Replace(task(fmt.Sprint(i+1), fmt.Sprintf("部品/%d.txt", i%300), "none"), "Write", strings.Repeat("割引券🎟", 30), 1))
		}
		findings := make([]ledger.ReviewFinding, 200)
		for i := range findings {
			findings[i] = ledger.ReviewFinding{Severity: ledger.Major, Path: planPath, Line: 9*i + 1, Title: fmt.Sprint("期限🎟 ", i), Evidence: strings.Repeat("証拠", 400)}
		}
		w.jobs = finding(findings...)
		w.open(map[string]string{planPath: plan.String()})
		w.settle()

		w.wantStatus("failure", "200 blocker or major findings")
		assert.True(w, strings.HasPrefix(w.comment().Body, "**The review did not pass"))
		assert.Contains(w, w.check("plan").Summary, "198 more of this rule")
		assert.Len(w, w.check("review").Annotations, 200)
		for _, markdown := range []string{w.comment().Body, w.check("plan").Summary, w.check("review").Summary} {
			assert.True(w, utf8.ValidString(markdown))
			assert.LessOrEqual(w, len(markdown), 65_535)
			assert.Contains(w, markdown, " more", "it says that there is more")
			assert.True(w, strings.HasSuffix(render(w, markdown+"\n\nThe end."), "<p>The end.</p>\n"), "no fence or table is left open")
		}
		assert.Empty(w, writes(w.requestsIn(w.reconcile)))
	})
}

const (
	token   = "ghp_0123456789abcdefghijABCDEFGHIJ012345"
	hostile = "@acme/team <img src=x> ``` | \"]-->evil[[x]] ::error::boom ${{ secrets.KEY }} [link](https://evil.test) fixes #1 " + token
)

func TestUntrustedTextStaysText(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = func(order *ledger.Order, made results) {
			finding(ledger.ReviewFinding{Severity: ledger.Minor, Path: planPath, Line: 1, Title: hostile, Evidence: hostile + "\n# " + hostile})(order, made)
			if lane := made[ledger.LaneArtifact(0)]; lane != nil && order.WaveNumber() == 2 {
				lane.Lanes[0].Problem, lane.Lanes[0].Command, lane.Lanes[0].Output = hostile, hostile, "```\n"+hostile
			}
		}
		w.open(map[string]string{planPath: strings.ReplaceAll(twoWaves, ": Write ", ": "+hostile+" ")})
		w.settle()
		screens := w.screen()
		w.say(w.writer, "/planlane "+strings.ReplaceAll(hostile, " ", ""))
		w.say(w.maintainer, "/planlane use "+hostile+"\n/planlane approve\n/planlane run")
		w.wantStatus("failure", "Lane 3 failed")
		w.say(w.maintainer, "/planlane dismiss "+hostile)
		screens += w.screen()

		for _, comment := range w.own() {
			wantInert(w, comment.Body)
		}
		for _, commit := range w.commits(branch) {
			for _, check := range w.Checks(commit.SHA) {
				wantInert(w, check.Summary)
				screens += fmt.Sprint(check.Annotations)
			}
		}
		for _, commit := range append(w.commits(ledger.Branch), w.commits(branch)...) {
			assert.NotRegexp(w, `[@#<]`, commit.Message)
		}
		for _, file := range w.Files(ledger.Branch) {
			screens += file.Content
		}
		assert.NotContains(w, screens, token[4:])
		assert.Contains(w, screens, "redacted")
	})
}

var ownLink = regexp.MustCompile(`<a href="https://api\.github\.test/[\w/]+/(runs|actions/runs|commit)/\w+">`)

// wantInert looks at the page outside its code, where GitHub would link and ping.
func wantInert(t testing.TB, markdown string) {
	t.Helper()
	var outside strings.Builder
	for part := range strings.SplitSeq(render(t, markdown), "</code>") {
		before, _, _ := strings.Cut(part, "<code")
		outside.WriteString(before)
	}
	withoutOwnLinks := ownLink.ReplaceAllString(outside.String(), "")
	assert.NotRegexp(t, `<img|<a |@acme|#1|<h1>@`, withoutOwnLinks)
}
