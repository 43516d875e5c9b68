package fakegithub

import (
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vektah/gqlparser/v2/ast"
)

// Each bot has an hourly quota of REST requests, and one of GraphQL points.
const (
	REST    = "core"
	GraphQL = "graphql"

	jobQuota          = 1000
	installationQuota = 5000
)

// allowance is how much may be used in a period, which starts with the first use.
type allowance struct {
	name   string
	most   int
	period time.Duration
}

// GitHub's secondary limits. Against the first two, a read counts one and a write five.
var (
	burstLimits = map[string]allowance{
		REST:    {"REST burst", 900, time.Minute},
		GraphQL: {"GraphQL burst", 2000, time.Minute},
	}
	contentLimits = []allowance{{"content burst", 80, time.Minute}, {"content", 500, time.Hour}}
)

// GitHub does not say what counts as creating content. Others have reported the limit on these, and not on statuses or checks.
var (
	contentRoutes    = []string{"/comments", "/replies", "/reactions", "/reviews", "/pulls", "/git/blobs", "/git/trees", "/git/commits"}
	contentMutations = []string{"addComment", "addReaction", "createCommitOnBranch"}
)

type quotaKey struct{ login, name string }

type quota struct {
	used  int
	reset time.Time
}

// LimitBursts turns on the secondary limits. The hourly quotas always hold.
func (g *GitHub) LimitBursts() {
	defer g.lock()()
	g.limitsBursts = true
}

// LeaveQuota has other workflows use a bot's hourly quota of REST or GraphQL, until only so much is left.
func (g *GitHub) LeaveQuota(login, resource string, left int) {
	defer g.lock()()
	limit := hourlyLimit(login, resource)
	q := g.quota(login, limit)
	q.used = max(q.used, limit.most-left)
}

func hourlyLimit(login, resource string) allowance {
	if login == ActionsBot {
		return allowance{resource, jobQuota, time.Hour}
	}
	return allowance{resource, installationQuota, time.Hour}
}

func (g *GitHub) quota(login string, limit allowance) *quota {
	key := quotaKey{login, limit.name}
	if q := g.quotas[key]; q == nil || !g.now().Before(q.reset) {
		g.quotas[key] = &quota{reset: g.now().Add(limit.period)}
	}
	return g.quotas[key]
}

// spend counts a bot's request against its limits. If one has no room, it writes the refusal and returns false.
func (c *call) spend(request Request) bool {
	if c.who.permissions == nil {
		return true
	}
	resource := REST
	if c.query != nil {
		resource = GraphQL
	}
	if wait := c.spendBurst(request, resource); wait > 0 {
		c.slowDown(http.StatusForbidden, wait)
		return false
	}
	limit := hourlyLimit(c.who.login, resource)
	q := c.quota(c.who.login, limit)
	room := q.used < limit.most
	q.used = min(q.used+max(request.Points, 1), limit.most)
	c.header["X-Ratelimit-Limit"] = []string{strconv.Itoa(limit.most)}
	c.header["X-Ratelimit-Used"] = []string{strconv.Itoa(q.used)}
	c.header["X-Ratelimit-Remaining"] = []string{strconv.Itoa(limit.most - q.used)}
	c.header["X-Ratelimit-Reset"] = []string{strconv.FormatInt(q.reset.Unix(), 10)}
	c.header["X-Ratelimit-Resource"] = []string{resource}
	if !room {
		c.rateLimited()
	}
	return room
}

// spendBurst returns how long a secondary limit holds the request back, or zero once it is counted.
func (c *call) spendBurst(request Request, resource string) (wait time.Duration) {
	if !c.limitsBursts {
		return 0
	}
	costs := map[allowance]int{burstLimits[resource]: 1}
	if request.Write {
		costs[burstLimits[resource]] = 5
	}
	for _, limit := range contentLimits {
		costs[limit] = c.contentMade(request)
	}
	for limit, cost := range costs {
		if q := c.quota(c.who.login, limit); q.used+cost > limit.most {
			wait = max(wait, q.reset.Sub(c.now()))
		}
	}
	if wait > 0 {
		return wait
	}
	for limit, cost := range costs {
		c.quota(c.who.login, limit).used += cost
	}
	return 0
}

func (c *call) contentMade(request Request) int {
	if c.query != nil {
		return len(filter(c.query.mutations(), func(name string) bool { return slices.Contains(contentMutations, name) }))
	}
	if request.Method == http.MethodPost && slices.ContainsFunc(contentRoutes, func(end string) bool { return strings.HasSuffix(request.Route, end) }) {
		return 1
	}
	return 0
}

// mutations names each mutation that the operation holds.
func (op *operation) mutations() (names []string) {
	if !op.isMutation() {
		return nil
	}
	for _, selection := range op.definition.SelectionSet {
		if field, ok := selection.(*ast.Field); ok {
			names = append(names, field.Name)
		}
	}
	return names
}

// points is GitHub's price for an operation: one for each hundred lists that it may have to read, and at least one.
func (op *operation) points() int {
	if op.definition == nil {
		return 1
	}
	return max(1, int(math.Round(float64(op.lists(op.definition.SelectionSet))/100)))
}

// lists counts the connections below one object, if each comes full.
func (op *operation) lists(selections ast.SelectionSet) (count int) {
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			args := arguments{s.Arguments, op.variables}
			if size := args.number("first") + args.number("last"); size > 0 {
				count += 1 + size*op.lists(s.SelectionSet)
			} else {
				count += op.lists(s.SelectionSet)
			}
		case *ast.InlineFragment:
			count += op.lists(s.SelectionSet)
		}
	}
	return count
}
