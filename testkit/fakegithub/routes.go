package fakegithub

import (
	"net/http"
	"slices"
	"strings"
	"sync"
)

// route is one endpoint. Its handler runs under the lock, and returns the
// value to send as JSON, or nil if it wrote the reply itself or there is none.
type route struct {
	pattern string
	need    need
	status  int
	handle  func(*call) (any, error)
}

func (r *route) fullPattern() string {
	return strings.Replace(r.pattern, "~", "/repos/{owner}/{repo}", 1)
}

var graphQLRoute = &route{"POST /graphql", reads("metadata"), http.StatusOK, (*call).graphQL}

func allRoutes() []*route { return slices.Concat(routes(), settingsRoutes()) }

// routes write "~" for /repos/{owner}/{repo}.
func routes() []*route {
	const ok, created, noContent = http.StatusOK, http.StatusCreated, http.StatusNoContent
	var (
		asApp    = reads("app")
		metadata = reads("metadata")
		contents = reads("contents")
		pulls    = reads("pull_requests")
		push     = writes("contents", "write")
		discuss  = writes("pull_requests", "read")
		triage   = writes("pull_requests", "triage")
		// No role lets a person write a check run.
		report = writes("checks", "")
	)
	return []*route{
		graphQLRoute,
		{"GET /app", asApp, ok, (*call).getApp},
		{"GET /app/hook/deliveries", asApp, ok, (*call).listDeliveries},
		{"GET /app/hook/deliveries/{id}", asApp, ok, (*call).getDelivery},
		{"GET /app/installations", asApp, ok, (*call).listInstallations},
		{"POST /app/installations/{id}/access_tokens", asApp, created, (*call).createToken},
		{"GET ~/installation", asApp, ok, (*call).getInstallation},
		{"GET /installation/repositories", metadata, ok, (*call).listRepositories},
		{"GET /user", metadata, ok, (*call).getViewer},
		{"GET /users/{login}", metadata, ok, (*call).getUser},
		{"GET /orgs/{org}/teams/{team}/memberships/{login}", metadata, ok, (*call).getMembership},
		{"GET ~", metadata, ok, (*call).getRepository},
		{"GET ~/collaborators/{login}/permission", metadata, ok, (*call).getPermission},

		{"GET ~/branches/{branch...}", contents, ok, (*call).getBranch},
		{"GET ~/compare/{range...}", contents, ok, (*call).getComparison},
		{"GET ~/commits", contents, ok, (*call).listCommits},
		{"GET ~/commits/{ref...}", metadata, ok, (*call).underCommit},
		{"GET ~/contents/{path...}", contents, ok, (*call).getContents},
		{"GET ~/git/trees/{ref...}", contents, ok, (*call).getTree},
		{"POST ~/git/trees", push, created, (*call).createTree},
		{"GET ~/git/blobs/{sha}", contents, ok, (*call).getBlob},
		{"POST ~/git/blobs", push, created, (*call).createBlob},
		{"GET ~/git/commits/{sha}", contents, ok, (*call).getGitCommit},
		{"POST ~/git/commits", push, created, (*call).createCommit},
		{"GET ~/git/ref/{ref...}", contents, ok, (*call).getRef},
		{"POST ~/git/refs", push, created, (*call).createRef},
		{"PATCH ~/git/refs/{ref...}", push, ok, (*call).updateRef},
		{"DELETE ~/git/refs/{ref...}", push, noContent, (*call).deleteRef},

		{"POST ~/statuses/{ref}", writes("statuses", "write"), created, (*call).createStatus},
		{"GET ~/statuses/{ref...}", reads("statuses"), ok, (*call).listStatusesByOldPath},
		{"POST ~/check-runs", report, created, (*call).createCheck},
		{"GET ~/check-runs/{id}", reads("checks"), ok, onCheck((*call).getCheck)},
		{"PATCH ~/check-runs/{id}", report, ok, onCheck((*call).updateCheck)},
		{"GET ~/check-runs/{id}/annotations", reads("checks"), ok, onCheck((*call).listAnnotations)},

		{"GET ~/pulls", pulls, ok, (*call).listPulls},
		{"POST ~/pulls", discuss, created, (*call).createPull},
		{"GET ~/pulls/{number}", pulls, ok, onPull((*call).getPull)},
		{"PATCH ~/pulls/{number}", discuss, ok, onPull((*call).updatePull)},
		{"GET ~/pulls/{number}/files", pulls, ok, onPull((*call).listPullFiles)},
		{"GET ~/pulls/{number}/commits", pulls, ok, onPull((*call).listPullCommits)},
		{"GET ~/pulls/{number}/reviews", pulls, ok, onPull((*call).listReviews)},
		{"POST ~/pulls/{number}/reviews", discuss, ok, onPull((*call).createReview)},
		{"GET ~/pulls/{number}/comments", pulls, ok, onPull((*call).listThreadComments)},
		{"POST ~/pulls/{number}/comments/{id}/replies", discuss, created, onPull((*call).createReply)},
		{"PUT ~/pulls/{number}/reviews/{id}/dismissals", writes("pull_requests", "write"), ok, onPull((*call).createDismissal)},

		{"GET ~/issues/{number}", pulls, ok, onPull((*call).getIssue)},
		{"GET ~/issues/{number}/{list}", pulls, ok, (*call).underIssue},
		{"POST ~/issues/{number}/comments", discuss, created, onPull((*call).createComment)},
		{"POST ~/issues/{number}/labels", triage, ok, onPull((*call).addLabels)},
		{"DELETE ~/issues/{number}/labels/{name}", triage, ok, onPull((*call).removeLabel)},
		{"PATCH ~/issues/comments/{id}", discuss, ok, onComment((*call).updateComment)},
		{"DELETE ~/issues/comments/{id}", discuss, noContent, onComment((*call).removeComment)},
		{"GET ~/issues/comments/{id}/reactions", pulls, ok, onComment((*call).listReactions)},
		{"POST ~/issues/comments/{id}/reactions", discuss, created, onComment((*call).createReaction)},

		{"POST ~/actions/workflows/{file}/dispatches", writes("actions", "write"), noContent, (*call).createDispatch},
		{"GET ~/actions/workflows/{file}/runs", reads("actions"), ok, (*call).listRuns},
		{"GET ~/actions/runs", reads("actions"), ok, (*call).listRuns},
		{"GET ~/actions/runs/{id}", reads("actions"), ok, onRun((*call).getRun)},
		{"POST ~/actions/runs/{id}/cancel", writes("actions", "write"), http.StatusAccepted, onRun((*call).cancelRun)},
		{"GET ~/actions/runs/{id}/attempts/{attempt}/jobs", reads("actions"), ok, onRun((*call).listJobs)},
		{"GET ~/actions/runs/{id}/artifacts", reads("actions"), ok, onRun((*call).listArtifacts)},
		{"GET ~/actions/artifacts/{id}/zip", reads("actions"), http.StatusFound, (*call).redirectToArtifact},
		{"GET ~/actions/jobs/{id}/logs", reads("actions"), http.StatusFound, onCheck((*call).redirectToLog)},
		{"GET " + StoragePath + "logs/{id}", metadata, ok, onCheck((*call).downloadLog)},
		{"GET " + StoragePath + "{id}", metadata, ok, (*call).downloadArtifact},
	}
}

// on gives a handler the thing that the path names, or answers 404.
func on[T any](find func(*call) (T, error), handle func(*call, T) (any, error)) func(*call) (any, error) {
	return func(c *call) (any, error) {
		found, err := find(c)
		if err != nil {
			return nil, err
		}
		return handle(c, found)
	}
}

func onPull(handle func(*call, *pull) (any, error)) func(*call) (any, error) {
	return on(func(c *call) (*pull, error) { return c.pull(int(c.pathID("number"))) }, handle)
}

func onComment(handle func(*call, *Comment) (any, error)) func(*call) (any, error) {
	return on(func(c *call) (*Comment, error) { return lookUp(c.comments, c.pathID("id")) }, handle)
}

func onCheck(handle func(*call, *Check) (any, error)) func(*call) (any, error) {
	return on(func(c *call) (*Check, error) { return lookUp(c.checks, c.pathID("id")) }, handle)
}

func onRun(handle func(*call, *Run) (any, error)) func(*call) (any, error) {
	return on(func(c *call) (*Run, error) { return c.run(c.pathID("id")) }, handle)
}

// router is shared by all stand-ins. Its handlers only say which route matched.
var router = sync.OnceValue(func() *http.ServeMux {
	mux := http.NewServeMux()
	for _, r := range allRoutes() {
		mux.HandleFunc(r.fullPattern(), func(w http.ResponseWriter, _ *http.Request) {
			w.(*matcher).route = r
		})
	}
	return mux
})

// matcher takes the router's answer, and drops its own 404s and redirects.
type matcher struct{ route *route }

func (*matcher) Header() http.Header         { return http.Header{} }
func (*matcher) Write(b []byte) (int, error) { return len(b), nil }
func (*matcher) WriteHeader(int)             {}

// match returns a copy of r that has its path values, and its route if it has one.
func match(r *http.Request) (*http.Request, *route) {
	address := *r.URL
	for _, prefix := range []string{"/api/v3", "/api"} {
		address.Path, address.RawPath = strings.TrimPrefix(address.Path, prefix), strings.TrimPrefix(address.RawPath, prefix)
	}
	matched := &http.Request{Method: r.Method, URL: &address, Header: r.Header}
	var m matcher
	router().ServeHTTP(&m, matched)
	return matched, m.route
}

func (c *call) unknownRoute() error {
	c.reporter.Errorf("fakegithub: unknown route %s %s", c.r.Method, c.r.URL.Path)
	return errNotFound
}
