package gh

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"planlane/engine/ledger"
)

const (
	maxRaces = 20
	// racePause is about what a write takes. From the second lost race on, a random multiple of it parts the rivals.
	racePause    = 100 * time.Millisecond
	maxRacePause = 2 * time.Second
	maxTrail     = 32
)

// trail is a head of the ledger that was trusted, and the commits that this process has put on it.
// It lets a write that was read a few commits ago go on the newest without reading again.
type trail []step

type step struct {
	head     string
	sequence int
	// pulls are those whose records the commit changed.
	pulls []int
}

// vouches reports whether the write's record is known to be the same at the trail's end.
func (t trail) vouches(write *ledgerWrite) bool {
	at := slices.IndexFunc(t, func(s step) bool { return s.head == write.repo.Ledger.Head })
	return at >= 0 && !slices.ContainsFunc(t[at+1:], func(s step) bool { return slices.Contains(s.pulls, write.pull) })
}

// commit makes one commit of the batch, and tells each write how it ended.
func (t *trail) commit(ctx context.Context, batch []*ledgerWrite) {
	c, repo := batch[0].client, batch[0].repo
	doubted := func(write *ledgerWrite) bool { return !t.vouches(write) }
	if doubted(batch[0]) {
		*t = trail{{head: repo.Ledger.Head, sequence: repo.Ledger.sequence}}
	}
	var err error
	for races := 0; ; races++ {
		if races > 0 || slices.ContainsFunc(batch, doubted) {
			if batch, err = t.catchUp(ctx, c, repo, batch); err != nil || len(batch) == 0 {
				break
			}
		}
		if err = t.extend(ctx, c, repo, batch); !lostRace(err) && !errors.Is(err, errLedgerExists) {
			break
		}
		if err = ErrRecordMoved; races == maxRaces {
			break
		} else if races > 0 {
			// Nothing cancels ctx.
			_ = c.transport.sleep(ctx, rand.N(min(racePause<<races, maxRacePause)))
		}
	}
	if err != nil {
		// Nobody knows where the branch is now.
		*t = nil
	}
	_, refused := Refusal(err)
	for _, write := range batch {
		if refused && len(batch) > 1 {
			// What GitHub will not take from one pull request must not fail the others.
			t.commit(ctx, []*ledgerWrite{write})
		} else {
			write.done <- err
		}
	}
}

// catchUp starts the trail anew at the branch's head. It ends the writes whose records have changed, and returns the others.
func (t *trail) catchUp(ctx context.Context, c *Client, repo *Repository, batch []*ledgerWrite) ([]*ledgerWrite, error) {
	state, records, err := c.recordIDs(ctx, repo, batch)
	if err != nil {
		return batch, err
	}
	if *t = nil; state.Damage == "" {
		*t = trail{{head: state.Head, sequence: state.sequence}}
	}
	return slices.DeleteFunc(batch, func(write *ledgerWrite) bool {
		moved := state.Damage != "" || records[write.pull] != write.repo.Ledger.recordID
		if moved {
			write.done <- ErrRecordMoved
		}
		return moved
	}), nil
}

// recordIDs reads the ledger's head and, by pull request, the blob id of each write's record there.
func (c *Client) recordIDs(ctx context.Context, repo *Repository, batch []*ledgerWrite) (Ledger, map[int]string, error) {
	var fields strings.Builder
	for _, write := range batch {
		fmt.Fprintf(&fields, "record%d: file(path: %s) { oid } ", write.pull, quote(ledger.RecordPath(write.pull)))
	}
	text := fmt.Sprintf("query Records($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { "+
		"ref(qualifiedName: %s) { head: target { ...Signed } records: target { ... on Commit { %s} } } } }\n%s",
		quote("refs/heads/"+ledger.Branch), &fields, documents()["Signed"])
	type reply struct {
		Ref *struct {
			Head    ledgerCommit
			Records map[string]object
		}
	}
	data, _, err := queryText[reply](ctx, c, "Records", text, variables{})
	if err != nil || data.Ref == nil {
		return Ledger{}, nil, err
	}
	ids := map[int]string{}
	for _, write := range batch {
		ids[write.pull] = data.Ref.Records[fmt.Sprint("record", write.pull)].OID
	}
	state, err := c.ledger(ctx, repo.id, &data.Ref.Head, 0)
	return state, ids, err
}

// extend puts the batch on the trail's end, if the branch is still there.
func (t *trail) extend(ctx context.Context, c *Client, repo *Repository, batch []*ledgerWrite) (err error) {
	last := &(*t)[len(*t)-1]
	if last.head == "" {
		root, err := c.createLedger(ctx, repo)
		if err != nil {
			return err
		}
		*t = append(*t, step{head: root})
		last = &(*t)[len(*t)-1]
	}
	next := step{sequence: last.sequence + 1}
	input := &commitInput{ExpectedHeadOID: last.head}
	input.Branch.Repository, input.Branch.Name = c.FullName(), ledger.Branch
	var notes []string
	for _, write := range batch {
		input.FileChanges.Additions = append(input.FileChanges.Additions, write.changes.Additions...)
		input.FileChanges.Deletions = append(input.FileChanges.Deletions, write.changes.Deletions...)
		next.pulls, notes = append(next.pulls, write.pull), append(notes, write.note)
	}
	input.Message.Headline, input.Message.Body = ledger.Subject(repo.id, next.sequence), strings.Join(notes, "\n")
	type reply struct{ CreateCommitOnBranch struct{ Commit object } }
	made, _, err := post[reply](ctx, c, "WriteLedger", documents()["WriteLedger"], variables{Input: input})
	if next.head = made.CreateCommitOnBranch.Commit.OID; err == nil {
		*t = append((*t)[max(len(*t)-maxTrail, 0):], next)
	}
	return err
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
	FileChanges fileChanges `json:"fileChanges"`
}

type fileChanges struct {
	Additions []fileChange `json:"additions"`
	Deletions []fileChange `json:"deletions,omitempty"`
}

type fileChange struct {
	Path     string `json:"path"`
	Contents []byte `json:"contents,omitempty"`
}

func newFileChanges(record *ledger.Record, files map[string][]byte) (fileChanges, error) {
	encoded, err := record.Encode()
	changes := fileChanges{Additions: []fileChange{{ledger.RecordPath(record.PullRequest), encoded}}}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if files[path] == nil {
			changes.Deletions = append(changes.Deletions, fileChange{Path: path})
		} else {
			changes.Additions = append(changes.Additions, fileChange{path, files[path]})
		}
	}
	return changes, err
}

func (f fileChanges) size() (bytes int) {
	for _, file := range f.Additions {
		bytes += len(file.Contents)
	}
	return bytes
}
