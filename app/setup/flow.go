package setup

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"sync"

	"github.com/google/go-github/v66/github"

	"planlane/engine/escape"
	"planlane/internal/gh"
	"planlane/internal/gh/admin"
)

const callbackPath = "/created"

var (
	//go:embed pages.html
	pageSource string
	pages      = template.Must(template.New("").Parse(pageSource))

	codeShape = regexp.MustCompile(`^[\w-]+$`)
)

// flow is one registration: a page that posts the manifest to GitHub, and one that GitHub sends the browser back to.
type flow struct {
	manifest     manifest
	registration *url.URL
	githubURL    string
	rest         *github.Client
	folder       folder
	out          io.Writer
	// host is the listener's address. state is the secret that the terminal gives to the browser, and GitHub gives back.
	host, state string
	// done is closed once the credentials are saved.
	done chan struct{}

	mu    sync.Mutex
	ended bool
	// converted is kept so that a failed save can be tried again, as a code works only once.
	converted *github.AppConfig
	saved     *created
}

func newFlow(o options, out io.Writer) (*flow, error) {
	m, err := newManifest(o)
	if err != nil {
		return nil, err
	}
	site, err := admin.Site(o.githubURL)
	if err != nil {
		return nil, fmt.Errorf("--github-url: %w", err)
	}
	rest, err := gh.REST(gh.Options{URL: o.githubURL, Authenticated: http.DefaultTransport})
	return &flow{
		manifest: m, registration: registrationURL(site, o.organization), githubURL: o.githubURL, rest: rest,
		out: out, state: rand.Text(), done: make(chan struct{}),
	}, err
}

func (f *flow) startURL() string { return "http://" + f.host + "/?state=" + f.state }

func (f *flow) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", f.start)
	mux.HandleFunc("GET "+callbackPath, f.finish)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
		w.Header().Set("Referrer-Policy", "strict-origin")
		w.Header().Set("Cache-Control", "no-store")
		// Another site's name can be made to lead to loopback, and any page can link here with a code of its own.
		if r.Host != f.host || subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("state")), []byte(f.state)) != 1 {
			show(w, http.StatusForbidden, "problem", "This link is not from this run of planlane-app setup. Open the one that it printed.")
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func show(w http.ResponseWriter, status int, page string, content any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = pages.ExecuteTemplate(w, page, content)
}

func (f *flow) start(w http.ResponseWriter, _ *http.Request) {
	m := f.manifest
	m.Redirect = "http://" + f.host + callbackPath
	encoded, _ := json.Marshal(m)
	show(w, http.StatusOK, "start", struct {
		Manifest           manifest
		JSON, Action, Site string
	}{m, string(encoded), f.registration.String() + "?state=" + f.state, f.registration.Host})
}

func (f *flow) finish(w http.ResponseWriter, r *http.Request) {
	code := r.URL.Query().Get("code")
	if !codeShape.MatchString(code) {
		show(w, http.StatusBadRequest, "problem", "GitHub sent no code. Start again from the link that planlane-app setup printed.")
		return
	}
	// Closing the tab must not lose a key that is on its way.
	app, err := f.redeem(context.WithoutCancel(r.Context()), code)
	if err != nil {
		show(w, http.StatusBadGateway, "problem", err.Error())
		return
	}
	show(w, http.StatusOK, "created", app)
}

// redeem exchanges the code for the App's credentials, and saves them.
func (f *flow) redeem(ctx context.Context, code string) (_ *created, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.saved != nil {
		return f.saved, nil
	} else if f.ended {
		return nil, errors.New("planlane-app setup has ended; run it again")
	}
	defer func() {
		if err != nil {
			fmt.Fprintln(f.out, escape.LogLine(err.Error()))
		}
	}()
	if f.converted == nil {
		if f.converted, _, err = f.rest.Apps.CompleteAppManifest(ctx, code); err != nil {
			return nil, fmt.Errorf("the App's credentials could not be fetched (%s); reload the page to try again, within an hour of creating it", admin.Reason(err))
		}
	}
	if f.saved, err = f.folder.save(f.converted, f.githubURL); err != nil {
		return nil, fmt.Errorf("the App's credentials could not be saved (%w); fix that, and reload the page", err)
	}
	close(f.done)
	return f.saved, nil
}

// end takes no more codes, and returns the App if its credentials were saved.
func (f *flow) end() *created {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ended = true
	return f.saved
}
