package gh

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"planlane/engine/ledger"

	"github.com/google/go-github/v66/github"
	"github.com/shurcooL/githubv4"
)

const ledgerReadme = "Planlane keeps its records on this branch. `git log` here is the audit trail. Do not push to it or delete it.\n"

// Deploy apps and CI services build every branch that is pushed. Most heed skipCI in the message, and Vercel heeds only its file.
const (
	skipCI       = "[skip ci]"
	vercelPath   = "vercel.json"
	vercelOptOut = `{"git": {"deploymentEnabled": false}}` + "\n"
)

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

// signedCommit is what says whether a commit is one of the ledger's.
type signedCommit struct {
	OID       string
	Message   string
	Author    struct{ User struct{ Login string } }
	Signature struct{ IsValid, WasSignedByGitHub bool }
}

func (s signedCommit) signedFor(app string) bool {
	return s.Signature.IsValid && s.Signature.WasSignedByGitHub && s.Author.User.Login == app+"[bot]"
}

type ledgerCommit struct {
	signedCommit
	Record struct{ Object blobObject }   `graphql:"record: file(path: $record)"`
	Debts  struct{ Object folderObject } `graphql:"debts: file(path: \"unsettled\")"`
}

type ledgerObject struct {
	ledgerCommit `graphql:"... on Commit"`
}

const claimsFolder = githubv4.String("refs/heads/" + ledger.Branch + ":" + ledger.ClaimsFolder)

func recordPath(pull int) githubv4.String { return githubv4.String(ledger.RecordPath(pull)) }

// ledger checks that head is Planlane's, and decodes the record in it. head is zero if there is no such commit.
func (c *Client) ledger(ctx context.Context, repository int64, head ledgerCommit, pull int) (Ledger, error) {
	if head.OID == "" {
		return Ledger{}, nil
	}
	sequence, hasLedgerSubject := ledger.ParseSubject(repository, head.Message)
	state := Ledger{Head: head.OID, sequence: sequence}
	if !hasLedgerSubject || !head.signedFor(c.app) {
		state.Damage = fmt.Sprintf("the head of %s, %.7s, is not a ledger commit that GitHub signed for %s[bot]", ledger.Branch, head.OID, c.app)
		return state, nil
	}
	data, err := c.content(ctx, head.Record.Object, maxReplyBytes)
	if data == nil {
		return state, err
	}
	state.recordID = head.Record.Object.OID
	state.Record, err = ledger.Decode(pull, data)
	if err != nil {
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

// createLedger starts the orphan branch with its first write. createCommitOnBranch cannot make a root commit.
func (c *Client) createLedger(ctx context.Context, message string, files map[string][]byte) (string, error) {
	changes := []ledger.Change{{Path: "README.md", Mode: ledger.ModeFile, Content: []byte(ledgerReadme)}}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if files[path] != nil {
			changes = append(changes, ledger.Change{Path: path, Mode: ledger.ModeFile, Content: files[path]})
		}
	}
	root, err := c.commit(ctx, "", nil, message, changes)
	if err != nil {
		return "", err
	}
	ref := &github.Reference{Ref: github.String("refs/heads/" + ledger.Branch), Object: &github.GitObject{SHA: &root.ID}}
	_, _, err = c.rest.Git.CreateRef(ctx, c.owner, c.name, ref)
	if message, _ := Refusal(err); hasStatus(err, http.StatusUnprocessableEntity) && strings.Contains(message, "already exists") {
		return "", errLedgerExists
	} else if err != nil {
		return "", err
	}
	return root.ID, nil
}

func (folder folderObject) claims(state Ledger) map[int]string {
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
	type reply struct {
		Claims folderObject `graphql:"claims: object(expression: $claimsFolder)"`
	}
	data, _, err := query[reply](ctx, c, "Claims", variables{"claimsFolder": claimsFolder})
	return data.Claims.claims(state), err
}
