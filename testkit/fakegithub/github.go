// Package fakegithub is a stateful stand-in for one repository on GitHub. It
// keeps real git objects, serves REST, GraphQL and git's smart HTTP, emits
// webhooks, and holds its callers to GitHub's limits and token rules.
//
// Tests act through [GitHub.As] and read outcomes from [GitHub]. Naming a pull
// request, comment, run or revision that does not exist is a bug in the test,
// and panics. The package imports nothing of the product.
package fakegithub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// The repository and the App that is installed on it.
const (
	Owner         = "acme"
	Name          = "widgets"
	Repo          = Owner + "/" + Name
	RepoID        = 4242
	DefaultBranch = "main"

	AppID          = 1001
	AppSlug        = "planlane"
	InstallationID = 2002

	AppBot     = AppSlug + botSuffix
	ActionsBot = actionsSlug + botSuffix
)

// firstID is past 32 bits, as GitHub's ids of comments, checks and runs are.
const firstID = 5_000_000_000

// Reporter hears of requests that the stand-in does not know. A *testing.T is one.
type Reporter interface {
	Errorf(format string, args ...any)
}

// Options configure a stand-in. The zero value is in memory, on the wall clock.
type Options struct {
	// Files are the first commit of the default branch.
	Files map[string]string
	// Now is the clock.
	Now func() time.Time
	// URL is where the stand-in is served, if it is.
	URL string
	// Dir is an empty folder for a bare repository, which turns on smart HTTP.
	Dir string
	// Latency delays each API request.
	Latency time.Duration
	// Terse leaves links and nested repositories out of replies. Such replies
	// are far cheaper to write and read, but do not fit GitHub's schemas.
	Terse bool
	// Empty leaves the repository with no commit, as when it was just created.
	Empty bool
}

// GitHub is the stand-in. It is safe for concurrent use.
type GitHub struct {
	reporter Reporter
	options  Options
	created  time.Time

	mu        sync.Mutex
	git       *store
	lastID    int64
	treeLimit int
	protected map[string]bool
	activity  []move
	settings
	neighbours map[string]Neighbour
	quirk      Quirk

	app    Registration
	drafts map[string]*draft
	roles  map[string]string
	teams  map[string][]string
	tokens map[string]*caller

	quotas       map[quotaKey]*quota
	limitsBursts bool

	pulls    []*pull
	comments map[int64]*Comment
	reviews  map[int64]*review
	queues   map[string][]QueueEntry

	statuses map[plumbing.Hash][]Status
	checksOn map[plumbing.Hash][]*Check
	checks   map[int64]*Check

	runs      []*Run
	searchLag time.Duration
	artifacts map[int64]*Artifact

	encodedRepos map[repoState]json.RawMessage

	subscribers []func(Event)
	unsent      []Event
	deliveries  int
	hookLog     []hookDelivery
	intercept   func(Request) Fault
	requests    []Request
}

// New returns a repository with one commit on its default branch, and the
// people admin, maintainer, writer, author (a second writer) and triage.
func New(reporter Reporter, options Options) *GitHub {
	options.URL = cmp.Or(options.URL, "https://api.github.test")
	if options.Now == nil {
		options.Now = time.Now
	}
	g := &GitHub{
		reporter:  reporter,
		options:   options,
		git:       newStore(options.Dir),
		lastID:    firstID,
		treeLimit: maxTreeEntries,
		protected: map[string]bool{},
		settings:  settings{secrets: map[string][]string{}, disabled: map[string]string{}, approvals: map[string]int{}},
		app:       Registration{Name: AppSlug, Owner: Owner, Permissions: appPermissions, Events: slices.Sorted(maps.Keys(eventScopes))},
		drafts:    map[string]*draft{},
		roles:     map[string]string{"admin": "admin", "maintainer": "maintain", "writer": "write", "author": "write", "triage": "triage"},
		teams:     map[string][]string{},
		tokens:    map[string]*caller{},
		quotas:    map[quotaKey]*quota{},
		comments:  map[int64]*Comment{},
		reviews:   map[int64]*review{},
		queues:    map[string][]QueueEntry{},
		statuses:  map[plumbing.Hash][]Status{},
		checksOn:  map[plumbing.Hash][]*Check{},
		checks:    map[int64]*Check{},
		artifacts: map[int64]*Artifact{},

		neighbours:   map[string]Neighbour{},
		encodedRepos: map[repoState]json.RawMessage{},
	}
	g.created = g.now()
	if !options.Empty {
		g.As("admin").Push(DefaultBranch, Change{Files: options.Files, Message: "Start the project"})
	}
	return g
}

// URL is the base of the REST API. GraphQL is at URL()+"/graphql". The
// Enterprise Server paths /api/v3 and /api/graphql work too.
func (g *GitHub) URL() string { return g.options.URL }

// GitURL is where git clones from, when Options.Dir is set.
func (g *GitHub) GitURL() string { return g.options.URL + gitPath }

// Person acts on the repository as someone does in a browser or a terminal.
// Roles are not checked here, so a test can set up any history.
type Person struct {
	g     *GitHub
	login string
}

// As returns the person with this login. One that ends in "[bot]" is a bot.
func (g *GitHub) As(login string) Person { return Person{g, login} }

// lock takes the one lock, and returns the function that releases it and then
// hands subscribers the events of the change.
func (g *GitHub) lock() (unlock func()) {
	g.mu.Lock()
	return g.unlock
}

func (g *GitHub) unlock() {
	events, subscribers := g.unsent, g.subscribers
	g.unsent = nil
	g.mu.Unlock()
	for _, event := range events {
		for _, subscriber := range subscribers {
			subscriber(event)
		}
	}
}

// now has the resolution of GitHub's timestamps.
func (g *GitHub) now() time.Time { return g.options.Now().UTC().Truncate(time.Second) }

func (g *GitHub) nextID() int64 {
	g.lastID++
	return g.lastID
}

func isThisRepo(owner, name string) bool {
	return strings.EqualFold(owner, Owner) && strings.EqualFold(name, Name)
}

// must is for steps that fail only when the test is wrong or its disk is.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(fmt.Errorf("fakegithub: %w", err))
	}
}
