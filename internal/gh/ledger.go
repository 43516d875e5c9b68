package gh

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"planlane/engine/ledger"

	"github.com/google/go-github/v66/github"
)

const ledgerReadme = "Planlane keeps its records on this branch. `git log` here is the audit trail. Do not push to it or delete it.\n"

// ErrRecordMoved means that another reconciler wrote the pull request's record first.
var ErrRecordMoved = errors.New("the pull request's record was written meanwhile")

// Ledger is the head of the state branch, and one pull request's record in it.
type Ledger struct {
	// Head is empty if there is no such branch.
	Head string
	// Record is nil if the pull request has none, or if there is Damage.
	Record *ledger.Record
	// Damage says why the ledger cannot be trusted.
	Damage string

	sequence int
	// recordID is the id of the record's blob.
	recordID string
}

type ledgerCommit struct {
	OID       string
	Message   string
	Author    struct{ User struct{ Login string } }
	Signature struct{ IsValid, WasSignedByGitHub bool }
	Record    struct{ Object *blobNode }
	Debts     struct{ Object folderNode }
}

func (c *Client) ledger(ctx context.Context, repository int64, head *ledgerCommit, pull int) (Ledger, error) {
	sequence, ledgerOnly := ledger.ParseSubject(repository, head.Message)
	state := Ledger{Head: head.OID, sequence: sequence}
	if !ledgerOnly || !head.Signature.IsValid || !head.Signature.WasSignedByGitHub || head.Author.User.Login != c.app+"[bot]" {
		state.Damage = fmt.Sprintf("the head of %s, %.7s, is not a ledger commit that GitHub signed for %s[bot]", ledger.Branch, head.OID, c.app)
		return state, nil
	}
	data, err := c.content(ctx, head.Record.Object, maxReplyBytes)
	if data == nil {
		return state, err
	}
	state.recordID = head.Record.Object.OID
	if state.Record, err = ledger.Decode(pull, data); err != nil {
		state.Damage = err.Error()
	}
	return state, nil
}

// RecordSequence counts the writes of the record.
func (l Ledger) RecordSequence() int {
	if l.Record == nil {
		return 0
	}
	return l.Record.Sequence
}

var errLedgerExists = errors.New("the state branch was created meanwhile")

// createLedger starts the orphan branch. createCommitOnBranch cannot make a root commit.
func (c *Client) createLedger(ctx context.Context, repo *Repository) (string, error) {
	readme := ledger.Change{Path: "README.md", Mode: ledger.ModeFile, Content: []byte(ledgerReadme)}
	root, err := c.commit(ctx, "", nil, ledger.Subject(repo.id, 0), []ledger.Change{readme})
	if err != nil {
		return "", err
	}
	ref := &github.Reference{Ref: github.String("refs/heads/" + ledger.Branch), Object: &github.GitObject{SHA: &root}}
	_, _, err = c.rest.Git.CreateRef(ctx, c.owner, c.name, ref)
	if message, _ := Refusal(err); hasStatus(err, http.StatusUnprocessableEntity) && strings.Contains(message, "already exists") {
		return "", errLedgerExists
	} else if err != nil {
		return "", err
	}
	return root, nil
}

func (folder folderNode) claims(state Ledger) map[int]string {
	claims := map[int]string{}
	for _, file := range folder.Entries {
		if pull, err := strconv.Atoi(file.Name); err == nil && state.Damage == "" {
			claims[pull] = file.Object.Text
		}
	}
	return claims
}

// Claims returns, for each open pull request with a plan, its file in the ledger's claims folder.
func (c *Client) Claims(ctx context.Context, state Ledger) (map[int]string, error) {
	if state.Head == "" || state.Damage != "" {
		return map[int]string{}, nil
	}
	data, _, err := query[struct{ Claims folderNode }](ctx, c, "Claims", variables{})
	return data.Claims.claims(state), err
}
