package reconcile

import (
	"context"
	"fmt"

	"planlane/internal/gh"
)

// backupRecord finds the record that `planlane doctor --restore-ledger` backed up for
// a pull request whose writes a trusted ledger has lost. It is nil if there is none.
// Anyone who can push can make that ref, so the record must be all that the comment says was written.
func (r *Reconciler) backupRecord(ctx context.Context, v *view) (*gh.Ledger, error) {
	repo := v.pull.Repository
	if v.snapshot.LedgerDamage == "" || repo.Ledger.Damage != "" || repo.Ledger.Head == "" {
		return nil, nil
	}
	commit, err := r.GitHub.Ref(ctx, gh.RecordBackupRef(v.Pull.Number))
	if commit == "" {
		return nil, err
	}
	backup, err := r.GitHub.LedgerAt(ctx, repo, commit, v.Pull.Number)
	if err != nil || damage(backup, v.postedSequence()) != "" {
		return nil, err
	}
	return &backup, nil
}

// restoreRecord copies a backup record to the state branch, which only Planlane can sign for. It reports whether there was one.
func (r *Reconciler) restoreRecord(ctx context.Context, v *view) (bool, error) {
	backup, err := r.backupRecord(ctx, v)
	if backup == nil {
		return false, err
	}
	files, err := r.GitHub.FilesBeside(ctx, backup.Head, v.pull.Repository.Ledger.Head, v.Pull.Number)
	if err != nil {
		return false, err
	}
	note := fmt.Sprintf("#%d: record restored from %s", v.Pull.Number, backup.Head)
	return true, r.Cache.writer(r.GitHub.FullName()).Write(ctx, r.GitHub, v.pull.Repository, backup.Record, files, note)
}
