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
	// oldestVersion is the first format that was released.
	oldestVersion = 2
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

// storedRecord is a record as JSON holds it.
type storedRecord struct {
	Record
	Orders []storedOrder `json:"orders,omitempty"`
}

// Encode returns the record as it is stored.
func (r *Record) Encode() ([]byte, error) {
	stored := storedRecord{Record: *r, Orders: make([]storedOrder, len(r.Orders))}
	for i := range r.Orders {
		stored.Orders[i] = storeOrder(&r.Orders[i])
	}
	data, err := json.MarshalIndent(&stored, "", " ")
	return append(data, '\n'), err
}

// Decode reads the stored record of a pull request.
func Decode(pull int, data []byte) (*Record, error) {
	var stored storedRecord
	err := json.Unmarshal(data, &stored)
	// The version comes first: a later format may not fit this one's fields.
	if stored.Version > Version {
		err = fmt.Errorf("it has format %d and this Planlane reads up to %d, so upgrade Planlane", stored.Version, Version)
	}
	var record *Record
	if err == nil {
		record, err = stored.open(pull)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", RecordPath(pull), err)
	}
	return record, nil
}

// open returns the record, if it is whole and this pull request's.
func (s *storedRecord) open(pull int) (*Record, error) {
	r := s.Record
	if r.Version < oldestVersion || r.PullRequest != pull || len(r.Revisions) == 0 {
		return nil, errors.New("it is not this pull request's record")
	}
	// Each format only adds entries and fields, which an earlier release would misjudge or drop.
	r.Version = Version
	for i, rev := range r.Revisions {
		if rev.Number != i+1 || len(rev.Heads) == 0 {
			return nil, fmt.Errorf("revision %d is incomplete", i+1)
		}
	}
	known := func(revision int) bool { return revision >= 1 && revision <= len(r.Revisions) }
	if slices.ContainsFunc(r.Commands, func(c Command) bool { return !known(c.Revision) }) {
		return nil, errors.New("an entry names a revision that it does not hold")
	}
	if slices.ContainsFunc(r.Inherited, func(noted Inheritance) bool { return noted.CommandCount < 0 }) {
		return nil, errors.New("an inherited debt is incomplete")
	}
	for i := range s.Orders {
		order := s.Orders[i].Order
		order.Work = s.Orders[i].work()
		counted := order.CommandCount >= 0 && order.CommandCount <= len(r.Commands)
		if order.Work == nil || !counted || !known(order.Revision) {
			return nil, fmt.Errorf("order %s is incomplete", order.ID)
		}
		r.Orders = append(r.Orders, order)
	}
	return &r, nil
}
