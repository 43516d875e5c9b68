package fakegithub

import "slices"

// InSequence counts the longest chain of requests that ends in last, in which each began only once
// the one before had ended. It takes a stand-in with latency, on a clock that runs.
func InSequence(requests []Request, last Request) int {
	count := 1
	for {
		before := filter(requests, func(r Request) bool { return !r.End.After(last.Start) && r.Start.Before(last.Start) })
		if len(before) == 0 {
			return count
		}
		last = slices.MaxFunc(before, func(a, b Request) int { return a.Start.Compare(b.Start) })
		count++
	}
}
