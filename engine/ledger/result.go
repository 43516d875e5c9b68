package ledger

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
)

// Each job uploads one artifact, which holds its Result as JSON in ResultFile.
const (
	ResultFile     = "result.json"
	ReviewArtifact = "planlane-review"
	VerifyArtifact = "planlane-verify"
)

// Limits on what a job may hand back.
const (
	MaxResultBytes = 64 << 20
	MaxChanges     = 2000
	MaxOutputBytes = 4 << 10
	// MaxUnlisted is how many files that it does not list a lane may write under an open scope.
	MaxUnlisted = 20
)

// LaneArtifact names the artifact of the matrix job at this index of Order.Jobs.
func LaneArtifact(job int) string { return "planlane-lane-" + strconv.Itoa(job) }

// Result is what one job hands back. It is untrusted.
type Result struct {
	Order string `json:"order"`
	// Problem says why the job as a whole could not do its work.
	Problem string `json:"problem,omitempty"`

	// Lanes has an entry for each lane that a lane job ran, or that the verify job checked.
	Lanes []LaneRecord `json:"lanes,omitempty"`
	// Changes are a lane job's files, sorted by path, as its last passing lane left them.
	Changes []Change `json:"changes,omitempty"`
	// Held are the job's files as a lane that wrote outside its scope left them.
	Held []Change `json:"held,omitempty"`
	// Steps say what each lane of a job of several changed, kept and held lanes too. Only jobs read them.
	Steps []Step `json:"steps,omitempty"`
	// Draft is the work of an Unfinished lane. Only the job of its retry reads it.
	Draft *Draft `json:"draft,omitempty"`
	// Applied holds, for each of Order.Jobs, the Fingerprint of the changes that the verify job tested.
	Applied []string `json:"applied,omitempty"`
	// Corrections are the lanes' own that the verify job ran in place of the plan's commands, in the order of the jobs and their lanes.
	Corrections []Correction `json:"corrections,omitempty"`
	// ProjectCheck is how the project's own check fared in the verify job. It has no id.
	ProjectCheck *LaneRecord `json:"project_check,omitempty"`
	// Enclosed holds, by artifact, small results that the verify job read, which saves the loop a download of each.
	Enclosed map[string]json.RawMessage `json:"enclosed,omitempty"`

	Answers []Answer `json:"answers,omitempty"`
	// Reviewed is the Fingerprint of the review that a verify job's Answers are for.
	Reviewed string `json:"reviewed,omitempty"`
}

// maxEnclosedBytes bounds the results that one holds, all together.
const maxEnclosedBytes = 4 << 20

// Enclose adds a copy of another job's result, if there is room.
func (r *Result) Enclose(artifact string, other Result) {
	encoded, err := json.Marshal(other)
	size := len(encoded)
	for _, enclosed := range r.Enclosed {
		size += len(enclosed)
	}
	if err != nil || size > maxEnclosedBytes {
		return
	}
	if r.Enclosed == nil {
		r.Enclosed = map[string]json.RawMessage{}
	}
	r.Enclosed[artifact] = encoded
}

// Enclosures returns the results of those of the artifacts that are enclosed, and can be read.
func (r *Result) Enclosures(artifacts []string) map[string]Result {
	results := map[string]Result{}
	for _, artifact := range artifacts {
		var result Result
		if json.Unmarshal(r.Enclosed[artifact], &result) == nil {
			results[artifact] = result
		}
	}
	return results
}

// Step is one lane's part in its job's changes.
type Step struct {
	Paths []string `json:"paths,omitempty"`
	// Earlier are the changes that the job's earlier lanes had made to those paths.
	Earlier []Change `json:"earlier,omitempty"`
}

// Draft is a lane's edits so far.
type Draft struct {
	Changes []Change `json:"changes"`
	// Base is the Fingerprint of those paths as the lane found them.
	Base string `json:"base"`
}

// The git modes that a change may have.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeSymlink    = "120000"
)

// Change is one file written or deleted. A rename is one of each.
type Change struct {
	Path    string `json:"path"`
	Deleted bool   `json:"deleted,omitempty"`
	Mode    string `json:"mode,omitempty"`
	Content []byte `json:"content,omitempty"`
}

// Fingerprint identifies changes byte for byte.
func Fingerprint(changes []Change) string {
	hash := sha256.New()
	for _, c := range changes {
		_, _ = fmt.Fprintf(hash, "%q %t %q %x\n", c.Path, c.Deleted, c.Mode, sha256.Sum256(c.Content))
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// Usage is what the gateway saw of one model's work.
type Usage struct {
	// Model is the catalog key, Requested its model id, and Observed the id that the provider's replies stated.
	Model     string `json:"model,omitempty"`
	Requested string `json:"requested,omitempty"`
	Observed  string `json:"observed,omitempty"`

	Requests     int     `json:"requests,omitempty"`
	InputTokens  int64   `json:"input_tokens,omitempty"`
	OutputTokens int64   `json:"output_tokens,omitempty"`
	USD          float64 `json:"usd,omitempty"`
}

// Add adds the counts of another usage.
func (u *Usage) Add(other Usage) {
	u.Requests += other.Requests
	u.InputTokens += other.InputTokens
	u.OutputTokens += other.OutputTokens
	u.USD += other.USD
}

// Tokens counts input and output together, as budgets do.
func (u Usage) Tokens() int64 { return u.InputTokens + u.OutputTokens }
