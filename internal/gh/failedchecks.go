package gh

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"planlane/checks"
	"planlane/engine/ledger"
)

// FailedCheck is a check run or a status of the repository's own that fails on a commit. Its Log is a status's description.
type FailedCheck struct {
	ledger.FailedCheck
	// id is zero for a status. run is set for a job of GitHub Actions, which has its check run's id.
	id, run int64
}

// IsFailure reports whether a check run's conclusion, or a status's state, is one that a fix takes up. GraphQL spells them in capitals.
func IsFailure(conclusion string) bool {
	return slices.Contains([]string{"failure", "timed_out", "error"}, strings.ToLower(conclusion))
}

// failedChecks returns, by name, those that fail and that no later run has replaced.
func failedChecks(nodes []checkNode) (failed []FailedCheck) {
	type key struct{ app, workflow, name string }
	latest := map[key]checkRunNode{}
	for _, node := range nodes {
		if node.Context != checks.StatusContext && IsFailure(node.State) {
			failed = append(failed, FailedCheck{FailedCheck: ledger.FailedCheck{Name: node.Context, Log: node.Description}})
		}
		workflow := path.Base(node.CheckSuite.WorkflowRun.Workflow.ResourcePath)
		// The Action's checks are of the same App as every workflow's jobs, so only their names tell.
		own := checks.IsOwn(node.Name) || workflow == LoopWorkflow || workflow == WorkWorkflow
		if at := (key{node.CheckSuite.App.Slug, workflow, node.Name}); !own && node.DatabaseID > latest[at].DatabaseID {
			latest[at] = node.checkRunNode
		}
	}
	for _, run := range latest {
		if !IsFailure(run.Conclusion) {
			continue
		}
		check := FailedCheck{FailedCheck: ledger.FailedCheck{Name: run.Name}, id: run.DatabaseID}
		check.run, _ = strconv.ParseInt(path.Base(run.CheckSuite.WorkflowRun.ResourcePath), 10, 64)
		if workflow := run.CheckSuite.WorkflowRun.Workflow.Name; workflow != "" {
			check.Name = workflow + " / " + run.Name
		}
		failed = append(failed, check)
	}
	slices.SortFunc(failed, func(a, b FailedCheck) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.id, b.id)) })
	return failed
}

// CheckLog returns the end of a job's log or, for a check that has none, what it says of itself. The text is untrusted.
func (c *Client) CheckLog(ctx context.Context, check FailedCheck) (string, error) {
	if check.id == 0 {
		return check.Log, nil
	}
	if check.run != 0 {
		run, _, err := c.rest.Actions.GetWorkflowRunByID(ctx, c.owner, c.name, check.run)
		// Anyone can open a pull request on the same commit from a fork, and a log may quote its title.
		if err != nil || !strings.EqualFold(run.GetHeadRepository().GetFullName(), c.FullName()) {
			return "", IgnoreNotFound(err)
		}
		if log, err := c.jobLog(ctx, check.id); log != "" || err != nil {
			return log, err
		}
	}
	run, _, err := c.rest.Checks.GetCheckRun(ctx, c.owner, c.name, check.id)
	output := run.GetOutput()
	return strings.TrimSpace(output.GetTitle() + "\n" + output.GetSummary() + "\n" + output.GetText()), IgnoreNotFound(err)
}

// jobLog is "" if the log has expired or was deleted, or if the check run was posted by a job and is none itself.
func (c *Client) jobLog(ctx context.Context, id int64) (string, error) {
	location, reply, err := c.rest.Actions.GetWorkflowJobLogs(ctx, c.owner, c.name, id, 0)
	if reply != nil && isGone(reply.StatusCode) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("the log of job %d: %w", id, err)
	}
	response, err := c.openDownload(ctx, location)
	if err != nil {
		return "", fmt.Errorf("the log of job %d: %w", id, err)
	}
	defer response.Body.Close()
	switch {
	case isGone(response.StatusCode):
		return "", nil
	case response.StatusCode != http.StatusOK:
		return "", fmt.Errorf("the log of job %d: the download answered %s", id, response.Status)
	}
	return endOfLog(response.Body)
}

func isGone(status int) bool { return status == http.StatusNotFound || status == http.StatusGone }

const (
	// maxLogBytes is how much of a log is read, and logWindow how much of that is held. The window has room for a whole private key.
	maxLogBytes = 64 << 20
	logWindow   = 32 << 10
	// errorMark starts the line with which the runner ends a step that failed.
	errorMark = "##[error]"
)

// logNoise is the time that starts each line, and a terminal's colours.
var logNoise = regexp.MustCompile(`(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*[A-Za-z]`)

// endOfLog returns the lines up to a log's last error. What follows that is the job's clean-up.
func endOfLog(log io.Reader) (string, error) {
	limited := &io.LimitedReader{R: log, N: maxLogBytes}
	lines := bufio.NewReaderSize(limited, logWindow)
	var window []byte
	// end is where in the window the last error ends. Once that would leave the window, upToError takes what came before it.
	end := 0
	upToError := ""
	for {
		line, err := lines.ReadSlice('\n')
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
		window = append(window, line...)
		if strings.Contains(string(line[:min(len(line), 64)]), errorMark) {
			end = len(window)
		}
		if extra := len(window) - logWindow; extra > logWindow || errors.Is(err, io.EOF) {
			if end > 0 {
				upToError = string(window[:end])
			}
			end = 0
			window = window[max(extra, 0):]
		}
		if errors.Is(err, io.EOF) {
			break
		}
	}
	text := logNoise.ReplaceAllString(cmp.Or(upToError, string(window)), "")
	if limited.N == 0 {
		text += fmt.Sprintf("\n[The log was read only as far as its first %d MiB.]", maxLogBytes>>20)
	}
	return strings.TrimSpace(text), nil
}
