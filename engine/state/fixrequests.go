package state

import (
	"planlane/engine/command"
	"planlane/engine/ledger"
)

// FixRequest is a fix command, and what has become of it.
type FixRequest struct {
	*ledger.Command
	// Order carries it out. It is nil while none is at work and none has come to a result.
	Order *ledger.Order
	// Withdrawn says why it will never be carried out, or is "".
	Withdrawn string
	// PassedOver is set if it failed, and a maintainer has since asked to run or verify without it.
	PassedOver bool
}

// Passed reports whether the fix was made and verified. It may have changed nothing.
func (r *FixRequest) Passed() bool { return r.Order != nil && r.Order.Outcome == ledger.Passed }

// Unmet reports whether the fix is waiting, at work or failed, and still wanted. The request may be nil.
func (r *FixRequest) Unmet() bool { return r != nil && !r.Passed() && !r.PassedOver }

// readFixRequests replays the fix commands. The last one stands until a push, a stop or a dismiss, or its maker's loss of the right.
func (s *State) readFixRequests() {
	orders := map[string]*ledger.Order{}
	for _, order := range s.record.OrdersWhere(func(o *ledger.Order) bool { return o.Fix().Requested }) {
		if triedAgain := order.Outcome == ledger.Cancelled || order.GoesOn(); !triedAgain {
			orders[order.Request] = order
		}
	}
	for i, c := range s.record.Accepted(0) {
		if c.Verb != command.Fix {
			continue
		}
		if last := len(s.FixRequests) - 1; last >= 0 && s.FixRequests[last].isReplacedBy(c) {
			s.FixRequests = s.FixRequests[:last]
		}
		request := &FixRequest{Command: c, Order: orders[c.Event]}
		s.FixRequests = append(s.FixRequests, request)
		s.Fix = nil
		switch {
		case c.Revision != s.Revision.Number:
			request.Withdrawn = "The pull request changed."
		case i < s.haltedAt:
			request.Withdrawn = "Stopped by " + s.record.Commands[s.haltedAt-1].Actor + "."
		case s.IsMaintainer(c.Actor):
			s.Fix = request
		}
	}
	if s.Fix == nil || s.Fix.Order == nil || s.Fix.Order.Outcome != ledger.Failed {
		return
	}
	for _, c := range s.commandsAfter(s.Fix.Order) {
		if c.Verb.Effect() == command.Starts {
			s.Fix.PassedOver = true
		}
	}
}

// isReplacedBy reports whether the next fix command takes this one's place, and so answers its threads.
func (r *FixRequest) isReplacedBy(next *ledger.Command) bool {
	return r.Order == nil || r.Event == next.Event
}

// FixableLanes returns the lanes whose work is on the branch, whoever wrote it.
func (s *State) FixableLanes() []string {
	return s.IDs(func(l *Lane) bool { return l.Done && !l.DoneOnBase || l.Landed })
}
