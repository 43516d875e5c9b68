package plan

import (
	"crypto/sha256"
	"fmt"
)

// Digest identifies the lane's own text, less its ticks. An edit of another lane, or one that only moves this one, leaves it the same.
func (l *Lane) Digest() string {
	return shortHash(l.ID, l.Title, l.Text, l.Acceptance, l.Files, l.Verify, l.DependsOn, l.Model)
}

// TaskDigest identifies what the plan asks of one lane: its own text, and the constraints and interfaces that bind every lane.
func (p *Plan) TaskDigest(lane *Lane) string {
	return shortHash(lane.Digest(), p.Constraints, p.Interfaces)
}

func shortHash(texts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	return fmt.Sprintf("%x", sum[:16])
}
