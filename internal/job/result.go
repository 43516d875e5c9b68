package job

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"planlane/engine/ledger"
	"planlane/internal/folder"
)

const (
	maxProblemBytes = 1000
	maxSummaryBytes = 2000
)

// makeResultPublic makes the result fit to publish. Doing so again changes nothing.
func (j *job) makeResultPublic() {
	r := &j.result
	r.Problem = j.publicLine(r.Problem)
	for i := range r.Lanes {
		j.makePublic(&r.Lanes[i])
	}
	if r.ProjectCheck != nil {
		j.makePublic(r.ProjectCheck)
	}
	for i := range r.Answers {
		r.Answers[i].Problem = j.publicLine(r.Answers[i].Problem)
	}
}

func (j *job) writeResult() error {
	j.makeResultPublic()
	r := &j.result
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if refusal := j.refuseResult(encoded); refusal != "" {
		*r = ledger.Result{Order: r.Order, Problem: refusal}
		return j.writeResult()
	}
	if err := folder.Replace(j.ResultOut, encoded); err != nil {
		return fmt.Errorf("cannot write the job's result: %w", err)
	}
	return nil
}

func (j *job) publicLine(text string) string { return abridge(j.secrets.clean(text), maxProblemBytes) }

func (j *job) makePublic(lane *ledger.LaneRecord) {
	lines := []*string{&lane.Problem, &lane.Command, &lane.Excuse}
	outputs := []*string{&lane.Output}
	for _, notes := range [][]string{lane.Deviations, lane.Discoveries} {
		for i := range notes {
			lines = append(lines, &notes[i])
		}
	}
	for i := range lane.Corrections {
		lines = append(lines, &lane.Corrections[i].Why)
	}
	if tests := lane.ChangedTests; tests != nil {
		lines = append(lines, &tests.Command)
		outputs = append(outputs, &tests.Output)
	}

	for _, line := range lines {
		*line = j.publicLine(*line)
	}
	for _, output := range outputs {
		*output = tail(j.secrets.clean(*output), ledger.MaxOutputBytes)
	}
	lane.Summary = abridge(j.secrets.clean(lane.Summary), maxSummaryBytes)
	for thread, reply := range lane.Replies {
		lane.Replies[thread] = abridge(j.secrets.clean(reply), maxSummaryBytes)
	}
	lane.Rebuttal = abridge(j.secrets.clean(lane.Rebuttal), maxSummaryBytes)
}

// refuseResult is the last look at a result before anyone who can read the repository can download it.
func (j *job) refuseResult(encoded []byte) string {
	if len(encoded) > ledger.MaxResultBytes {
		return fmt.Sprintf("the job's result is larger than %d MiB; split the work", ledger.MaxResultBytes>>20)
	}
	if len(j.result.Lanes)+len(j.result.Answers) > 0 {
		if name := j.secrets.heldBy(encoded); name != "" {
			return "the job's result held the value of " + name + ", so it was dropped; revoke that key"
		}
	}
	return ""
}

// ReadResult reads what a job left, which is untrusted.
func ReadResult(name string) (result ledger.Result, err error) {
	file, err := os.Open(name)
	if err != nil {
		return result, err
	}
	defer file.Close()
	err = json.NewDecoder(io.LimitReader(file, ledger.MaxResultBytes)).Decode(&result)
	return result, err
}

const cut = "…"

// abridge keeps the start of text.
func abridge(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(cut)], "") + cut
}

// tail keeps the end of text, where a command says what went wrong.
func tail(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	// The mark also keeps the rest of a cut line from starting one.
	return cut + strings.ToValidUTF8(text[len(text)-limit+len(cut):], "")
}
