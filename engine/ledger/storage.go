package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// Version is the format that this release writes.
	Version = 3
	// Branch is the orphan branch that holds the ledger.
	Branch = "planlane-state"
	// ClaimsFolder has a file for each open pull request with a plan, listing the paths that its lanes write.
	ClaimsFolder = "open"
)

// RecordPath is where a pull request's record is kept.
func RecordPath(pull int) string { return fmt.Sprintf("pulls/%d/ledger.json", pull) }

// ReviewPath is where the latest review of a pull request's plan is kept for people to read.
func ReviewPath(pull int) string { return fmt.Sprintf("pulls/%d/PLAN-REVIEW.md", pull) }

// DiffReviewPath is where the reviews of a pull request's diffs are kept for people to read.
func DiffReviewPath(pull int) string { return fmt.Sprintf("pulls/%d/DIFF-REVIEW.md", pull) }

// ClaimPath is a pull request's file in ClaimsFolder.
func ClaimPath(pull int) string { return fmt.Sprintf("%s/%d", ClaimsFolder, pull) }

// Subject is the subject of a ledger commit. No landing has one like it, so a
// branch that was pointed at another of Planlane's commits is not trusted.
func Subject(repository int64, sequence int) string {
	return subjectPrefix(repository) + strconv.Itoa(sequence)
}

func subjectPrefix(repository int64) string { return fmt.Sprintf("ledger(%d): write ", repository) }

// ParseSubject returns the sequence number in the message of one of this repository's ledger commits.
func ParseSubject(repository int64, message string) (int, bool) {
	subject, _, _ := strings.Cut(message, "\n")
	number, found := strings.CutPrefix(subject, subjectPrefix(repository))
	sequence, err := strconv.Atoi(number)
	return sequence, found && err == nil
}

// Encode returns the record as it is stored.
func (r *Record) Encode() ([]byte, error) {
	data, err := json.MarshalIndent(r, "", " ")
	return append(data, '\n'), err
}

// Decode reads the stored record of a pull request.
func Decode(pull int, data []byte) (*Record, error) {
	var record Record
	// The version comes first: a later format may not fit this one's fields.
	err := json.Unmarshal(data, &record)
	switch {
	case record.Version > Version:
		err = fmt.Errorf("it has format %d and this Planlane reads up to %d, so upgrade Planlane", record.Version, Version)
	case err == nil:
		// Each format only adds entries and fields, which an earlier release would misjudge or drop.
		if record.Version >= 1 {
			record.Version = Version
		}
		err = record.validate(pull)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", RecordPath(pull), err)
	}
	return &record, nil
}

func (r *Record) validate(pull int) error {
	if r.Version != Version || r.PullRequest != pull || len(r.Revisions) == 0 {
		return errors.New("it is not this pull request's record")
	}
	for i, rev := range r.Revisions {
		if rev.Number != i+1 || len(rev.Heads) == 0 {
			return fmt.Errorf("revision %d is incomplete", i+1)
		}
	}
	unknown := func(revision int) bool { return revision < 1 || revision > len(r.Revisions) }
	if slices.ContainsFunc(r.Commands, func(c Command) bool { return unknown(c.Revision) }) ||
		slices.ContainsFunc(r.Orders, func(o Order) bool { return unknown(o.Revision) }) {
		return errors.New("an entry names a revision that it does not hold")
	}
	for _, order := range r.Orders {
		if order.Heard < 0 || order.Heard > len(r.Commands) || order.Kind == KindInspect && order.Round == nil || slices.ContainsFunc(order.Kept, func(k Kept) bool {
			return k.Job < 0 || k.Job >= len(order.Jobs) || k.Lanes < 1 || k.Lanes > len(order.Jobs[k.Job])
		}) {
			return fmt.Errorf("order %s is incomplete", order.ID)
		}
	}
	return nil
}
