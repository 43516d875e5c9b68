package ledger

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// ReviewAhead is the review that will follow an order's landing, done in its verify job.
// That saves a run of its own, and the job that takes in that run's results.
type ReviewAhead struct {
	// Reviewers are those whom the verify job may ask.
	Reviewers []string `json:"reviewers"`
	// Fingerprint is that of the review which they did. Answers move to that review's order, if it is ever given.
	Fingerprint string   `json:"fingerprint,omitempty"`
	Answers     []Answer `json:"answers,omitempty"`
}

// Fingerprint identifies all that the reviewers are told, except the commit that they read, which has no id before it lands.
func (r DiffReview) Fingerprint() string {
	r.Round.To = ""
	// Such a value always encodes.
	encoded, _ := json.Marshal(r)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(encoded))
}
