package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"planlane/engine/ledger"
	"planlane/internal/gh"
	"planlane/internal/gh/admin"
)

const (
	// recentMoves is one page of the activity log.
	recentMoves = 100
	// maxMoves keeps a survey within a fifth of a token's hourly requests.
	maxMoves = 100_000
)

// survey is the state branch, held against all that Planlane ever wrote to it.
//
// A commit counts as Planlane's only on two proofs: GitHub signed it for the bot with
// a ledger subject, as the loop demands, and the activity log has the bot pushing it.
// Parents prove nothing, since a forged commit can name any.
type survey struct {
	repo *gh.Repository
	// tips are the last commits of Planlane's histories, the newest first. There is more
	// than one if it went on writing after the branch was deleted or rewound.
	tips []tip
	// latest has, for each pull request, a tip with its latest record.
	latest map[int]tip
	// gone are commits of Planlane's that GitHub no longer has.
	gone []string
	// damage is empty if the branch can be trusted and has lost nothing.
	damage string
}

type tip struct {
	commit string
	// records has the blob of each pull request's record.
	records map[int]string
}

func (r *Repository) byBot(move admin.Move) bool { return move.Actor.Login == r.settings.Bot()+"[bot]" }

func (r *Repository) survey(ctx context.Context) (*survey, error) {
	repo, err := r.ledger.Repository(ctx, 0)
	if err != nil {
		return nil, err
	}
	s := &survey{repo: repo, damage: repo.Ledger.Damage}
	if disturbed, err := r.disturbed(ctx); err != nil || !disturbed && s.damage == "" {
		return s, err
	}
	moves, err := r.admin.Moves(ctx, ledger.Branch, "", maxMoves+1)
	if err != nil {
		return nil, err
	}
	if len(moves) > maxMoves {
		return nil, fmt.Errorf("%s has moved more than %d times, which is more than doctor reads", ledger.Branch, maxMoves)
	}
	head := repo.Ledger.Head
	// The log writes a deleted branch's head as zeros.
	if len(moves) > 0 && moves[0].After != cmp.Or(head, gh.NoCommit) {
		return nil, errors.New("the activity log does not end at the head of " + ledger.Branch + ", which has just moved")
	}
	if s.damage == "" && head != "" && !slices.ContainsFunc(moves, func(m admin.Move) bool { return m.After == head && r.byBot(m) }) {
		if !slices.ContainsFunc(moves, r.byBot) {
			// The log may be short, which is no reason to give up a ledger that the loop trusts.
			return nil, errors.New("the activity log shows none of Planlane's pushes to " + ledger.Branch)
		}
		s.damage = fmt.Sprintf("the head of %s, %.7s, was never pushed by Planlane", ledger.Branch, head)
	}
	if err := r.findTips(ctx, s, moves); err != nil {
		return nil, err
	}
	if err := r.findLatest(ctx, s); err != nil || s.damage != "" {
		return s, err
	}
	return s, r.findLoss(ctx, s)
}

// disturbed reports, in three requests, whether the branch ever lost a commit or was lately moved by someone else.
func (r *Repository) disturbed(ctx context.Context) (bool, error) {
	for _, kind := range []string{admin.ForcePush, admin.Deletion, ""} {
		moves, err := r.admin.Moves(ctx, ledger.Branch, kind, recentMoves)
		if err != nil || slices.ContainsFunc(moves, func(move admin.Move) bool { return kind != "" || !r.byBot(move) }) {
			return true, err
		}
	}
	return false, nil
}

// findTips goes back through the bot's pushes, and checks each that no later one of Planlane's was built on.
func (r *Repository) findTips(ctx context.Context, s *survey, moves []admin.Move) error {
	covered := map[string]bool{}
	for _, move := range moves {
		if !r.byBot(move) || move.After == gh.NoCommit {
			continue
		}
		if !covered[move.After] {
			state, err := r.ledger.LedgerAt(ctx, s.repo, move.After, 0)
			switch {
			case err != nil:
				return err
			case state.Damage != "":
				// Any workflow can push as github-actions[bot].
				continue
			case state.Head == "":
				s.gone = append(s.gone, move.After)
			default:
				records, err := r.ledger.Records(ctx, move.After)
				if err != nil {
					return err
				}
				s.tips = append(s.tips, tip{move.After, records})
			}
		}
		covered[move.After] = true
		if move.Kind == admin.Push {
			covered[move.Before] = true
		}
	}
	return nil
}

// findLatest reads a record only where the tips disagree on it.
func (r *Repository) findLatest(ctx context.Context, s *survey) error {
	s.latest = map[int]tip{}
	for _, t := range s.tips {
		for pull, blob := range t.records {
			best, found := s.latest[pull]
			if !found {
				s.latest[pull] = t
			} else if best.records[pull] != blob {
				ours, badOurs := r.recordSequence(ctx, s, t, pull)
				theirs, badTheirs := r.recordSequence(ctx, s, best, pull)
				if err := errors.Join(badOurs, badTheirs); err != nil {
					return err
				} else if ours > theirs {
					s.latest[pull] = t
				}
			}
		}
	}
	return nil
}

func (r *Repository) recordSequence(ctx context.Context, s *survey, t tip, pull int) (int, error) {
	state, err := r.ledger.LedgerAt(ctx, s.repo, t.commit, pull)
	if err == nil && state.Damage != "" {
		err = errors.New(state.Damage)
	}
	return state.RecordSequence(), err
}

// lacking lists the pull requests whose latest record is not among these.
func (s *survey) lacking(records map[int]string) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.latest)), func(pull int) bool { return records[pull] == s.latest[pull].records[pull] })
}

// findLoss looks for records that a trusted head lacks, and that no earlier restore has backed up.
func (r *Repository) findLoss(ctx context.Context, s *survey) error {
	if s.repo.Ledger.Head == "" {
		if len(s.latest) > 0 {
			s.damage = ledger.Branch + " was deleted, with the records of " + pullList(s.lacking(nil))
		}
		return nil
	}
	records, err := r.ledger.Records(ctx, s.repo.Ledger.Head)
	if err != nil {
		return err
	}
	lacking := s.lacking(records)
	for _, pull := range lacking {
		backup, err := r.ledger.Ref(ctx, gh.RecordBackupRef(pull))
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(s.tips, func(t tip) bool { return t.commit == backup && t.records[pull] == s.latest[pull].records[pull] }) {
			s.damage = ledger.Branch + " was rewound or started anew, and lacks the latest records of " + pullList(lacking)
			break
		}
	}
	return nil
}

func pullList(pulls []int) string {
	const most = 10
	var names []string
	for _, pull := range pulls[:min(len(pulls), most)] {
		names = append(names, fmt.Sprint("#", pull))
	}
	if len(pulls) > most {
		names = append(names, fmt.Sprintf("and %d more", len(pulls)-most))
	}
	return strings.Join(names, ", ")
}
