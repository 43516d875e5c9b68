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
}

type ledgerCommit struct {
	OID       string
	Message   string
	Author    struct{ User struct{ Login string } }
	Signature struct{ IsValid, WasSignedByGitHub bool }
	Record    struct{ Object *blobNode }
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
	if state.Record, err = ledger.Decode(pull, data); err != nil {
		state.Damage = err.Error()
	}
	return state, nil
}

// WriteLedger stores a record that follows the one in repo, together with other
// files, of which nil ones are deleted. It is a compare-and-swap on the record:
// other pull requests' writes only make it try again.
func (c *Client) WriteLedger(ctx context.Context, repo *Repository, record *ledger.Record, files map[string][]byte, note string) error {
	const maxRaces = 20
	input, err := c.ledgerInput(record, files)
	if err != nil {
		return err
	}
	state := repo.Ledger
	for range maxRaces {
		if state.Head == "" {
			state.Head, err = c.createLedger(ctx, repo)
		}
		if state.Head != "" {
			input.ExpectedHeadOID, input.Message.Headline, input.Message.Body = state.Head, ledger.Subject(repo.id, state.sequence+1), note
			_, _, err = post[struct{}](ctx, c, "WriteLedger", documents()["WriteLedger"], variables{Input: input})
		}
		if !lostRace(err) && !errors.Is(err, errLedgerExists) {
			return err
		}
		now, err := c.Repository(ctx, record.PullRequest)
		if err != nil {
			return err
		}
		if state = now.Ledger; state.Damage != "" || state.RecordSequence() != record.Sequence-1 {
			break
		}
	}
	return ErrRecordMoved
}

// RecordSequence counts the writes of the record.
func (l Ledger) RecordSequence() int {
	if l.Record == nil {
		return 0
	}
	return l.Record.Sequence
}

type fileChange struct {
	Path     string `json:"path"`
	Contents []byte `json:"contents,omitempty"`
}

type commitInput struct {
	Branch struct {
		Repository string `json:"repositoryNameWithOwner"`
		Name       string `json:"branchName"`
	} `json:"branch"`
	ExpectedHeadOID string `json:"expectedHeadOid"`
	Message         struct {
		Headline string `json:"headline"`
		Body     string `json:"body"`
	} `json:"message"`
	FileChanges struct {
		Additions []fileChange `json:"additions"`
		Deletions []fileChange `json:"deletions,omitempty"`
	} `json:"fileChanges"`
}

func (c *Client) ledgerInput(record *ledger.Record, files map[string][]byte) (*commitInput, error) {
	encoded, err := record.Encode()
	input := &commitInput{}
	input.Branch.Repository, input.Branch.Name = c.owner+"/"+c.name, ledger.Branch
	changes := &input.FileChanges
	changes.Additions = []fileChange{{ledger.RecordPath(record.PullRequest), encoded}}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if files[path] == nil {
			changes.Deletions = append(changes.Deletions, fileChange{Path: path})
		} else {
			changes.Additions = append(changes.Additions, fileChange{path, files[path]})
		}
	}
	return input, err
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

// Claims returns, for each open pull request with a plan, its file in the ledger's claims folder.
func (c *Client) Claims(ctx context.Context, state Ledger) (map[int]string, error) {
	claims := map[int]string{}
	if state.Head == "" || state.Damage != "" {
		return claims, nil
	}
	type entry struct {
		Name   string
		Object blobNode
	}
	folder, _, err := query[struct{ Object struct{ Entries []entry } }](ctx, c, "Claims", variables{Folder: state.Head + ":" + ledger.ClaimsFolder})
	for _, file := range folder.Object.Entries {
		if pull, err := strconv.Atoi(file.Name); err == nil {
			claims[pull] = file.Object.Text
		}
	}
	return claims, err
}
