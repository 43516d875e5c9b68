package gh_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"planlane/engine/ledger"
	"planlane/internal/gh"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const latency = 50 * time.Millisecond

// busyLedger is a repository whose ledger exists, on a simulated clock.
type busyLedger struct {
	*testing.T
	github *fakegithub.GitHub
	client *gh.Client
}

func withBusyLedger(t *testing.T, test func(busyLedger)) {
	synctest.Test(t, func(t *testing.T) {
		github := fakegithub.New(t, fakegithub.Options{Files: map[string]string{"a": ""}, Latency: latency, Terse: true})
		client, err := gh.New(gh.Options{URL: github.URL(), App: fakegithub.AppSlug, Authenticated: gh.Token(github.InstallationToken(), github)}, fakegithub.Repo)
		require.NoError(t, err)
		b := busyLedger{t, github, client}
		require.NoError(t, b.next(t.Context(), &gh.LedgerWriter{}, 1000, nil))
		test(b)
	})
}

// next reads a pull request's record and writes the one that follows it.
func (b busyLedger) next(ctx context.Context, writer *gh.LedgerWriter, pull int, files map[string][]byte) error {
	repo, err := b.client.Repository(ctx, pull)
	if err != nil {
		return err
	}
	record := firstRecord(pull)
	record.Sequence += repo.Ledger.RecordSequence()
	return writer.Write(ctx, b.client, repo, record, files, "")
}

func (b busyLedger) sequence(pull int) int {
	repo, err := b.client.Repository(b.Context(), pull)
	require.NoError(b, err)
	require.Empty(b, repo.Ledger.Damage)
	return repo.Ledger.RecordSequence()
}

// sent counts the requests for an operation, less the write that made the ledger.
func (b busyLedger) sent(operation string) (count int) {
	for _, request := range b.github.Requests()[5:] {
		if request.Operation == operation {
			count++
		}
	}
	return count
}

// crowd has each of so many pull requests write three times, spread over the writers, and starting a little apart.
func (b busyLedger) crowd(pulls int, writers []gh.LedgerWriter) {
	var all sync.WaitGroup
	for pull := 1; pull <= pulls; pull++ {
		all.Go(func() {
			time.Sleep(time.Duration(pull) * time.Millisecond)
			for range 3 {
				assert.NoError(b, b.next(b.Context(), &writers[pull%len(writers)], pull, nil))
			}
		})
	}
	all.Wait()
	for pull := 1; pull <= pulls; pull++ {
		assert.Equal(b, 3, b.sequence(pull))
	}
}

func TestOneProcessesWritesShareCommitsAndNeverRace(t *testing.T) {
	withBusyLedger(t, func(b busyLedger) {
		b.crowd(40, make([]gh.LedgerWriter, 1))
		assert.Equal(b, len(b.github.Log(ledger.Branch))-1, b.sent("WriteLedger"), "no write lost a race")
		assert.LessOrEqual(b, b.sent("WriteLedger"), 9)
		assert.Zero(b, b.sent("Records"))
	})
}

func TestSeveralProcessesLoseNoWrite(t *testing.T) {
	withBusyLedger(t, func(b busyLedger) {
		b.crowd(40, make([]gh.LedgerWriter, 4))
		assert.Positive(b, b.sent("Records"), "some writes lost a race")
		assert.Less(b, b.sent("WriteLedger")+b.sent("Records"), 120, "fewer requests than writes")
	})
}

func TestOfTwoWritesThatFollowOneRecordOnlyOneCounts(t *testing.T) {
	for _, processes := range []int{1, 2} {
		withBusyLedger(t, func(b busyLedger) {
			writers, results := make([]gh.LedgerWriter, processes), make(chan error)
			for i := range 2 {
				go func() { results <- b.next(b.Context(), &writers[i%processes], 1, nil) }()
			}
			assert.ElementsMatch(b, []error{nil, gh.ErrRecordMoved}, []error{<-results, <-results})
			assert.Equal(b, 1, b.sequence(1))
		})
	}
}

func TestNothingIsWrittenOnAHeadThatIsNotTrusted(t *testing.T) {
	withBusyLedger(t, func(b busyLedger) {
		writer := &gh.LedgerWriter{}
		require.NoError(b, b.next(b.Context(), writer, 1, nil))
		repo, err := b.client.Repository(b.Context(), 2)
		require.NoError(b, err)
		forged := b.github.As("writer").Push(ledger.Branch, fakegithub.Change{Message: b.github.Log(ledger.Branch)[0].Message})

		require.ErrorIs(b, writer.Write(b.Context(), b.client, repo, firstRecord(2), nil, ""), gh.ErrRecordMoved)
		assert.Equal(b, forged, b.github.Head(ledger.Branch))
	})
}

func TestOneWritesTroubleIsNotItsNeighbours(t *testing.T) {
	withBusyLedger(t, func(b busyLedger) {
		writer := &gh.LedgerWriter{}
		var all sync.WaitGroup
		// The first is given up while its commit is under way. The others wait for that, and then share one.
		ctx, cancel := context.WithTimeout(b.Context(), latency*3/2)
		defer cancel()
		all.Go(func() { assert.ErrorIs(b, b.next(ctx, writer, 1, nil), context.DeadlineExceeded) })
		time.Sleep(time.Millisecond)
		all.Go(func() {
			assert.ErrorContains(b, b.next(b.Context(), writer, 2, map[string][]byte{"absent": nil}), "does not exist")
		})
		all.Go(func() { assert.NoError(b, b.next(b.Context(), writer, 3, nil)) })
		all.Wait()
		assert.Equal(b, []int{0, 1}, []int{b.sequence(2), b.sequence(3)})
	})
}
