package scenario

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"time"

	"planlane/engine/ledger"
	"planlane/internal/gh"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/require"
)

// results are a run's artifacts, by name.
type results map[string]*ledger.Result

var (
	modelIDs  = map[string]string{"writer-model": "claude-test", "other-model": "gpt-test", "next-model": "claude-test"}
	laneFiles = map[string]string{"1": "cart.txt", "2": "tax.txt", "3": "api.txt"}
)

// fileOf knows the lanes of twoWaves, and those of longer plans, which are numbered from 10 and write a file of that name.
func fileOf(lane string) string {
	if len(lane) > 1 {
		return lane + ".txt"
	}
	return laneFiles[lane]
}

func usage(model string) ledger.Usage {
	return ledger.Usage{Model: model, Requested: modelIDs[model], Observed: modelIDs[model], Requests: 2, InputTokens: 1200, OutputTokens: 300}
}

// queued returns the work runs that have not started.
func (w *world) queued() []fakegithub.Run {
	return slices.DeleteFunc(w.Runs(), func(run fakegithub.Run) bool {
		return run.Status != "queued" || path.Base(run.Path) != gh.WorkWorkflow
	})
}

// record returns a pull request's stored record. Callers share it, and must not change it.
func (w *world) record(pull int) *ledger.Record {
	text := w.File(ledger.Branch, ledger.RecordPath(pull))
	if last := w.lastRecord.Load(); last != nil && last.pull == pull && last.text == text {
		return last.record
	}
	record, err := ledger.Decode(pull, []byte(text))
	require.NoError(w, err)
	w.lastRecord.Store(&decodedRecord{pull, text, record})
	return record
}

type decodedRecord struct {
	pull   int
	text   string
	record *ledger.Record
}

func (w *world) hasOpenOrder() bool { return len(w.openOrders()) > 0 }

func (w *world) openOrders() []*ledger.Order {
	if w.File(ledger.Branch, ledger.RecordPath(w.pull)) == "" {
		return nil
	}
	return w.record(w.pull).OpenOrders()
}

// work plays a work run to its end.
func (w *world) work(run fakegithub.Run) error {
	w.runJobs(run)
	return w.finish(run)
}

// next plays the oldest run that is waiting, and lets Planlane answer.
func (w *world) next() {
	w.Helper()
	require.NoError(w, w.work(w.queued()[0]))
	w.deliver()
}

func (w *world) finish(run fakegithub.Run) error {
	defer w.FinishRun(run.ID, "success")
	return w.host.finishing(run)
}

// runJobs has the real entry claim the order and, if it may, hands back scripted results.
func (w *world) runJobs(run fakegithub.Run) {
	w.StartRun(run.ID)
	w.wait(5 * time.Second)
	if w.claim(run, "lane") != nil {
		return
	}
	pull, _ := ledger.PullRequestOf(run.Title)
	order := w.record(pull).Order(run.Inputs["order"])
	w.paid[order.ID]++
	made := w.passingResults(order)
	if w.jobs != nil {
		w.jobs(order, made)
	}
	if verify := made[ledger.VerifyArtifact]; verify != nil && verify.Applied == nil {
		for job := range order.Jobs() {
			if lane := made[ledger.LaneArtifact(job)]; lane != nil {
				verify.Applied = append(verify.Applied, ledger.Fingerprint(lane.Changes))
			} else if kept := order.ReusedFor(job); kept != nil {
				verify.Applied = append(verify.Applied, ledger.Fingerprint(w.keptChanges(kept)))
			}
		}
	}
	for _, job := range order.Matrix() {
		if verify, lane := made[ledger.VerifyArtifact], made[ledger.LaneArtifact(job)]; verify != nil && lane != nil && lane.Problem == "" {
			verify.Enclose(ledger.LaneArtifact(job), *lane)
		}
	}
	w.reviewAhead(pull, order, made)
	w.results[order.ID] = made
	w.attach(run, made)
	w.wait(5 * time.Second)
}

func (w *world) attach(run fakegithub.Run, made results) {
	for name, result := range made {
		data, err := json.Marshal(result)
		require.NoError(w, err)
		w.Attach(run.ID, name, map[string][]byte{ledger.ResultFile: data})
	}
}

// claim does what each step of a job does first.
func (w *world) claim(run fakegithub.Run, job string) error {
	environment := jobEnvironment(run, "claim")
	environment["GITHUB_JOB"] = job
	if w.host.bot() == fakegithub.AppBot {
		environment["INPUT_APP"] = fakegithub.AppSlug
	}
	return w.step(workerToken, environment)
}

func (w *world) keptChanges(kept *ledger.Reused) []ledger.Change {
	return slices.Clone(kept.Changes(*w.results[kept.Order][ledger.LaneArtifact(kept.Index)]))
}

func written(file, content string) ledger.Change {
	return ledger.Change{Path: file, Mode: ledger.ModeFile, Content: []byte(content)}
}

// added is the diff of a new file of one line.
func added(file, line string) *ledger.Diff {
	patch := fmt.Sprintf("diff --git a/%s b/%[1]s\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+%s\n", file, line)
	return &ledger.Diff{Files: []ledger.FileDiff{{Path: file, Added: 1}}, Patch: patch}
}

// passingResults has each lane write its file, and a fix rewrite that of its first lane.
func (w *world) passingResults(order *ledger.Order) results {
	last := &ledger.Result{Order: order.ID}
	if order.IsReview() {
		for _, model := range order.Panel().Reviewers {
			last.Answers = append(last.Answers, ledger.Answer{Usage: usage(model), Summary: "The plan is sound.", Rulings: clearing(order)})
		}
		return results{ledger.ReviewArtifact: last}
	}
	made := results{ledger.VerifyArtifact: last}
	for _, job := range order.Matrix() {
		result := &ledger.Result{Order: order.ID}
		if kept := order.ReusedFor(job); kept != nil {
			result.Changes = w.keptChanges(kept)
		}
		for _, id := range order.Records(job) {
			result.Lanes = append(result.Lanes, ledger.LaneRecord{ID: id, Usage: usage("writer-model"), Summary: "Wrote " + id + ".", Seconds: 60})
			if order.Kind() == ledger.KindFix {
				result.Changes = append(result.Changes, written(fileOf(order.Jobs()[job][0]), "fixed by "+order.ID+"\n"))
			} else if file := fileOf(id); file != "" {
				result.Changes = append(result.Changes, written(file, "lane "+id+"\n"))
				result.Lanes[len(result.Lanes)-1].Diff = added(file, "lane "+id)
			}
		}
		made[ledger.LaneArtifact(job)] = result
	}
	for _, id := range order.Checks().Verify {
		last.Lanes = append(last.Lanes, ledger.LaneRecord{ID: id, Verified: true, Proof: ledger.Proven})
	}
	last.ProjectCheck = &ledger.LaneRecord{Verified: true}
	return made
}

// clearing clears each of the order's questions.
func clearing(order *ledger.Order) (rulings []ledger.Ruling) {
	for i := range order.Panel().Questions {
		rulings = append(rulings, ledger.Ruling{Index: i, Cleared: true, Why: "It is in order."})
	}
	return rulings
}

// failing scripts a lane whose proof does not pass.
func failing(id string) func(*ledger.Order, results) {
	return func(_ *ledger.Order, made results) {
		if verify := made[ledger.VerifyArtifact]; verify != nil {
			for i, lane := range verify.Lanes {
				if lane.ID == id {
					verify.Lanes[i] = ledger.LaneRecord{ID: id, Problem: "its verify command failed", Command: "test -s " + laneFiles[id], Output: "the total is off by one"}
				}
			}
		}
	}
}

// finding scripts the first reviewer asked to report these.
func finding(findings ...ledger.ReviewFinding) func(*ledger.Order, results) {
	return func(_ *ledger.Order, made results) {
		if review := made[ledger.ReviewArtifact]; review != nil {
			review.Answers[0].Findings = findings
		}
	}
}

// onReview and onLanes script only the orders of one kind.
func onReview(change func(*ledger.Result)) func(*ledger.Order, results) {
	return func(order *ledger.Order, made results) {
		if order.Kind() == ledger.KindPlanReview {
			change(made[ledger.ReviewArtifact])
		}
	}
}

func onLanes(change func(results)) func(*ledger.Order, results) {
	return func(order *ledger.Order, made results) {
		if order.Kind() == ledger.KindWave {
			change(made)
		}
	}
}

var blocker = ledger.ReviewFinding{Severity: ledger.Blocker, Path: planPath, Line: 3, Title: "Expired coupons are never refused", Evidence: "No lane checks the date."}
