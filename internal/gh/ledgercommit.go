package gh

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"planlane/engine/ledger"

	"github.com/shurcooL/githubv4"
)

const (
	maxRaces = 20
	// racePause is about what a write takes. From the second lost race on, a random multiple of it keeps the rivals from meeting again.
	racePause    = 100 * time.Millisecond
	maxRacePause = 2 * time.Second
	maxHistory   = 32
)

// history is a head of the ledger that was trusted, and the commits that this process has put on it.
// It lets a write that was read a few commits ago go on the newest without reading again.
type history []knownCommit

type knownCommit struct {
	head     string
	sequence int
	// pulls are those whose records the commit changed.
	pulls []int
}

// mayBeStale is false only if the write's record is known to be the same at the history's end.
func (h history) mayBeStale(write *ledgerWrite) bool {
	at := slices.IndexFunc(h, func(s knownCommit) bool { return s.head == write.repo.Ledger.Head })
	return at < 0 || slices.ContainsFunc(h[at+1:], func(s knownCommit) bool { return slices.Contains(s.pulls, write.pull) })
}

// commit makes one commit of the batch, and tells each write how it ended.
func (h *history) commit(ctx context.Context, batch []*ledgerWrite) {
	batch, err := h.commitWithRetries(ctx, batch)
	if err != nil {
		// Nobody knows where the branch is now.
		*h = nil
	}
	_, refused := Refusal(err)
	for _, write := range batch {
		if refused && len(batch) > 1 {
			// What GitHub will not take from one pull request must not fail the others.
			h.commit(ctx, []*ledgerWrite{write})
		} else {
			write.done <- err
		}
	}
}

// commitWithRetries tries again each time that another process wins the branch. It returns the writes that it has not ended.
func (h *history) commitWithRetries(ctx context.Context, batch []*ledgerWrite) (_ []*ledgerWrite, err error) {
	c := batch[0].client
	repo := batch[0].repo
	if h.mayBeStale(batch[0]) {
		*h = history{{head: repo.Ledger.Head, sequence: repo.Ledger.sequence}}
	}
	for races := range maxRaces + 1 {
		if races > 1 {
			// Nothing cancels ctx.
			_ = c.transport.sleep(ctx, rand.N(min(racePause<<(races-1), maxRacePause)))
		}
		if races > 0 || slices.ContainsFunc(batch, h.mayBeStale) {
			batch, err = h.catchUp(ctx, c, repo, batch)
			if err != nil || len(batch) == 0 {
				return batch, err
			}
		}
		err = h.extend(ctx, c, repo, batch)
		if !lostRace(err) && !errors.Is(err, errLedgerExists) {
			return batch, err
		}
	}
	return batch, ErrRecordMoved
}

// catchUp starts the history anew at the branch's head. It ends the writes whose records have changed, and returns the others.
func (h *history) catchUp(ctx context.Context, c *Client, repo *Repository, batch []*ledgerWrite) ([]*ledgerWrite, error) {
	state, records, err := c.recordIDs(ctx, repo, batch)
	if err != nil {
		return batch, err
	}
	*h = nil
	if state.Damage == "" {
		*h = history{{head: state.Head, sequence: state.sequence}}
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
	type commitObject struct {
		signedCommit `graphql:"... on Commit"`
	}
	type reply struct {
		Ref struct {
			Head    commitObject
			Records map[string]object
		}
	}
	var records strings.Builder
	for _, write := range batch {
		fmt.Fprintf(&records, "record%d: file(path: %s) { oid } ", write.pull, quote(ledger.RecordPath(write.pull)))
	}
	fields := fmt.Sprintf("ref(qualifiedName: %s) { head: target %s records: target { ... on Commit { %s} } }",
		quote("refs/heads/"+ledger.Branch), document[commitObject](nil), &records)
	data, err := queryAliases[reply](ctx, c, "Records", fields)
	if err != nil {
		return Ledger{}, nil, err
	}
	ids := map[int]string{}
	for _, write := range batch {
		ids[write.pull] = data.Ref.Records[fmt.Sprint("record", write.pull)].OID
	}
	state, err := c.ledger(ctx, repo.id, ledgerCommit{signedCommit: data.Ref.Head.signedCommit}, 0)
	return state, ids, err
}

// extend puts the batch on the history's end, if the branch is still there.
func (h *history) extend(ctx context.Context, c *Client, repo *Repository, batch []*ledgerWrite) (err error) {
	last := (*h)[len(*h)-1]
	next := knownCommit{sequence: last.sequence + 1}
	files := map[string][]byte{}
	var notes []string
	for _, write := range batch {
		maps.Copy(files, write.files)
		if write.repo.Ledger.Record == nil {
			// With each new record, so that an older ledger gets it too.
			files[vercelPath] = []byte(vercelOptOut)
		}
		next.pulls = append(next.pulls, write.pull)
		notes = append(notes, write.note)
	}
	subject := ledger.Subject(repo.id, next.sequence)
	body := strings.Join(notes, "\n") + "\n\n" + skipCI
	if last.head == "" {
		next.head, err = c.createLedger(ctx, subject+"\n\n"+body, files)
	} else {
		next.head, err = c.appendToLedger(ctx, last.head, subject, body, files)
	}
	if err == nil {
		*h = append((*h)[max(len(*h)-maxHistory, 0):], next)
	}
	return err
}

// appendToLedger commits the files, of which nil ones are deleted, if the branch is still at head.
func (c *Client) appendToLedger(ctx context.Context, head, subject, body string, files map[string][]byte) (string, error) {
	additions := []githubv4.FileAddition{}
	deletions := []githubv4.FileDeletion{}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if content := files[path]; content == nil {
			deletions = append(deletions, githubv4.FileDeletion{Path: githubv4.String(path)})
		} else {
			encoded := githubv4.Base64String(base64.StdEncoding.EncodeToString(content))
			additions = append(additions, githubv4.FileAddition{Path: githubv4.String(path), Contents: encoded})
		}
	}
	type reply struct {
		CreateCommitOnBranch struct{ Commit object } `graphql:"createCommitOnBranch(input: $input)"`
	}
	made, err := mutate[reply](ctx, c, "WriteLedger", githubv4.CreateCommitOnBranchInput{
		Branch:          githubv4.CommittableBranch{RepositoryNameWithOwner: new(githubv4.String(c.FullName())), BranchName: new(githubv4.String(ledger.Branch))},
		ExpectedHeadOid: githubv4.GitObjectID(head),
		Message:         githubv4.CommitMessage{Headline: githubv4.String(subject), Body: new(githubv4.String(body))},
		FileChanges:     &githubv4.FileChanges{Additions: &additions, Deletions: &deletions},
	})
	return made.CreateCommitOnBranch.Commit.OID, err
}
