package fakegithub

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxBodyBytes leaves room for the largest blob, 100 MB, in base64.
const maxBodyBytes = 140 << 20

// Request is one API request, as the log and the fault hook see it.
type Request struct {
	Method string `json:"method"`
	Path   string `json:"path"`
	// Route is the pattern that matched, such as "POST /repos/{owner}/{repo}/check-runs".
	Route string `json:"route,omitempty"`
	// Operation is the name of a GraphQL operation.
	Operation string `json:"operation,omitempty"`
	// Actor is the caller's login, or "" without valid credentials.
	Actor string `json:"actor,omitempty"`
	// Write is set for mutations and for REST methods other than GET.
	Write bool `json:"write"`
	// Changes counts what a write changes: one thing, or one for each of its mutations. Points is a GraphQL request's cost.
	Changes int `json:"changes,omitempty"`
	Points  int `json:"points,omitempty"`
	// Status is 0 for a dropped connection. The hook sees neither it nor End.
	Status int       `json:"status"`
	Start  time.Time `json:"start"`
	End    time.Time `json:"end"`
}

// call is one request on its way through the stand-in, and the reply so far.
type call struct {
	*GitHub
	r     *http.Request
	route *route
	who   *caller
	body  []byte
	query *operation
	// arrived is how many times refs had moved when the request came.
	arrived int

	status int
	header http.Header
	reply  []byte
}

// apiError is a refusal in GitHub's form. One with a detail failed validation.
type apiError struct {
	status          int
	message, detail string
}

func (e *apiError) Error() string { return cmp.Or(e.detail, e.message) }

func refuse(status int, format string, args ...any) error {
	return &apiError{status: status, message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return &apiError{http.StatusUnprocessableEntity, "Validation Failed", fmt.Sprintf(format, args...)}
}

var (
	errNotFound      = refuse(http.StatusNotFound, "Not Found")
	errAnonymous     = refuse(http.StatusUnauthorized, "Requires authentication")
	errNotAccessible = refuse(http.StatusForbidden, "Resource not accessible by integration")
	errDropped       = fmt.Errorf("fakegithub dropped the connection: %w", io.ErrUnexpectedEOF)
)

// Requests returns the log of API requests, in the order they ended.
func (g *GitHub) Requests() []Request {
	defer g.lock()()
	return slices.Clone(g.requests)
}

// RoundTrip serves an API request in process, whatever its host.
func (g *GitHub) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	c, err := g.serve(r)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: c.status, Status: strconv.Itoa(c.status) + " " + http.StatusText(c.status),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: c.header, Request: r,
		Body: io.NopCloser(bytes.NewReader(c.reply)), ContentLength: int64(len(c.reply)),
	}, nil
}

// ServeHTTP serves the API, git and the pages that register an App.
func (g *GitHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if rest, ok := g.gitRequestPath(r); ok {
		g.serveGit(w, r, rest)
		return
	} else if g.serveWeb(w, r) {
		return
	}
	c, err := g.serve(r)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	send(w, c.status, c.header, c.reply)
}

func send(w http.ResponseWriter, status int, header http.Header, body []byte) {
	for name, values := range header {
		w.Header()[name] = values
	}
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// serve is the one middleware: latency, faults and the log, around the route.
func (g *GitHub) serve(r *http.Request) (*call, error) {
	logged := Request{Method: r.Method, Path: r.URL.Path, Write: r.Method != http.MethodGet, Start: g.options.Now()}
	c := &call{GitHub: g, header: make(http.Header, 8)}
	if err := c.receive(r); err != nil {
		return nil, err
	}
	logged.Route = c.r.Pattern
	if c.route == graphQLRoute {
		c.query = parseOperation(c.body)
		logged.Operation, logged.Write = c.query.name, c.query.isMutation()
		logged.Changes = len(c.query.mutations())
		logged.Points = c.query.points()
	} else if logged.Write {
		logged.Changes = 1
	}

	g.mu.Lock()
	who, refusal := g.authenticate(r)
	intercept := g.intercept
	c.arrived = g.git.moves
	g.mu.Unlock()
	c.who, logged.Actor = who, who.login

	var fault Fault
	if intercept != nil {
		fault = intercept(logged)
	}
	if fault.Kind == NoFault || fault.After {
		c.handle(logged, refusal, fault.Stale)
	}
	err := c.inject(fault)
	logged.Status, logged.End = c.status, g.options.Now()
	c.header["Date"] = []string{logged.End.UTC().Format(http.TimeFormat)}

	defer g.lock()()
	g.requests = append(g.requests, logged)
	return c, err
}

// receive waits out the latency, reads the body and finds the route.
func (c *call) receive(r *http.Request) (err error) {
	if c.options.Latency > 0 {
		select {
		case <-time.After(c.options.Latency):
		case <-r.Context().Done():
		}
	}
	if err := r.Context().Err(); err != nil {
		return err
	}
	if r.Body != nil {
		body := bytes.NewBuffer(make([]byte, 0, min(r.ContentLength, maxBodyBytes)+bytes.MinRead))
		_, err = body.ReadFrom(io.LimitReader(r.Body, maxBodyBytes))
		c.body = body.Bytes()
	}
	c.r, c.route = match(r)
	return err
}

func (c *call) handle(request Request, refusal error, stale *Stale) {
	defer c.lock()()
	if err := cmp.Or(refusal, c.admit()); err != nil {
		c.fail(err)
		return
	}
	if !c.spend(request) {
		return
	}
	if stale != nil && !request.Write {
		defer c.rewindRefs(*stale)()
	}
	c.status = c.route.status
	value, err := c.route.handle(c)
	if err != nil {
		c.fail(err)
	} else if value != nil {
		c.writeJSON(c.status, value)
	}
}

func (c *call) admit() error {
	if c.route == nil {
		return c.unknownRoute()
	}
	if repo := c.r.PathValue("repo"); repo != "" && !isThisRepo(c.r.PathValue("owner"), repo) {
		if _, served := c.neighbour(); !served {
			return errNotFound
		}
	}
	return c.authorize(c.who, c.route.need)
}

func (c *call) write(status int, contentType string, body []byte) {
	c.status, c.reply = status, body
	c.header["Content-Type"] = []string{contentType}
}

const contentTypeJSON = "application/json; charset=utf-8"

func (c *call) writeJSON(status int, value any) {
	c.write(status, contentTypeJSON, marshal(value))
}

func (c *call) fail(err error) {
	refusal, ok := errors.AsType[*apiError](err)
	if !ok {
		refusal = &apiError{status: http.StatusBadRequest, message: err.Error()}
	}
	reply := fields{"message": refusal.message, "status": strconv.Itoa(refusal.status), "documentation_url": "https://docs.github.com/rest"}
	if strings.Contains(refusal.message, "secondary rate limit") {
		reply["documentation_url"] = "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits"
	}
	if refusal.detail != "" {
		reply["errors"] = []fields{{"code": "custom", "message": refusal.detail}}
	}
	c.writeJSON(refusal.status, reply)
}

// decode reads the request's JSON body.
func decode[T any](c *call) (T, error) {
	var body T
	if len(c.body) == 0 {
		return body, nil
	}
	if err := json.Unmarshal(c.body, &body); err != nil {
		return body, refuse(http.StatusBadRequest, "Problems parsing JSON: %v", err)
	}
	return body, nil
}

func (c *call) pathID(name string) int64 {
	id, _ := strconv.ParseInt(c.r.PathValue(name), 10, 64)
	return id
}
