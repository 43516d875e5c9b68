// Package reconcile is the one loop that the App and the Action both run: load
// a snapshot, let the engine decide, and apply the difference.
//
// # Why writes come in this order
//
//   - A new revision is stored before it is shown, because whoever sees it can approve it. If it were seen and never recorded, a
//     bare approval of it could count for another.
//   - The checks, the comment, replies and reactions follow the record that they speak of. The checks and the comment share one
//     request, with the comment last, so its sequence number tells a later pass what was never shown.
//   - A pass that another follows at once shows nothing, unless the status is green.
//   - A write that fails is never simply sent again, as GitHub may have acted on it. The pass fails, and the next one reads what
//     is there.
//   - A landing takes three passes: make the commit and record it; check the gates again, with people's rights read anew, and
//     move the branch; see it arrive and go on. A crash between any two loses nothing. Several orders may be open, but one lands
//     at a time.
//   - A command on an issue stores nothing. Planlane makes the branch, opens the pull request, answers with its number, wakes it,
//     and reacts last. That pull request then reads the command from the issue, and no other may.
//   - A branch can read stale for some seconds after it has moved. So a ledger that is behind the comment, or a head that is
//     behind the record, the event or the pull request, is read again for up to 30 s before it is believed.
//   - An event's hint, or what a host remembers, only starts a read early. The read is used only if GitHub's own answer asks for
//     the same commit, person or branch.
package reconcile
