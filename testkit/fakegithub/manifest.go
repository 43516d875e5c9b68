package fakegithub

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

const (
	actionsSlug      = "github-actions"
	manifestCodeLife = time.Hour
)

// eventScopes are the permissions that an App needs to subscribe to each event.
var eventScopes = map[string]string{
	"check_run": "checks", "check_suite": "checks", "issue_comment": "issues", "merge_group": "merge_queues",
	"pull_request": "pull_requests", "pull_request_review": "pull_requests", "push": "contents", "workflow_run": "actions",
}

// Registration is how the App is registered, and so what its one installation has.
type Registration struct {
	Name, Owner               string
	Public                    bool
	Permissions               Permissions
	Events                    []string
	WebhookURL, WebhookSecret string
}

// draft is a manifest that is waiting for its owner's click, or for its code to be converted.
type draft struct {
	Registration
	redirect *url.URL
	expires  time.Time
}

// Registration returns the App's settings.
func (g *GitHub) Registration() Registration {
	defer g.lock()()
	app := g.app
	app.Permissions, app.Events = maps.Clone(app.Permissions), orEmpty(app.Events)
	return app
}

// Register replaces the App's settings. Tokens made earlier keep their permissions.
func (g *GitHub) Register(app Registration) {
	defer g.lock()()
	g.app = app
}

func appID(slug string) int {
	if slug == AppSlug {
		return AppID
	}
	return idOf(slug)
}

// getAppBySlug hides a private App. GitHub does not say who can see one here, so nobody does.
func (c *call) getAppBySlug() (any, error) {
	if slug := c.r.PathValue("slug"); slug == actionsSlug || slug == AppSlug && c.app.Public {
		return c.appJSON(slug), nil
	}
	return nil, errNotFound
}

// listOrganizationInstallations takes the repository's admins for the organization's owners.
func (c *call) listOrganizationInstallations() (any, error) {
	if !strings.EqualFold(c.r.PathValue("org"), Owner) {
		return nil, errNotFound
	}
	return fields{"total_count": 1, "installations": page(c, []fields{c.installationJSON()})}, nil
}

func (c *call) convertManifest() (any, error) {
	code := c.r.PathValue("code")
	d := c.drafts[code]
	if d == nil || d.expires.IsZero() || !c.now().Before(d.expires) {
		return nil, errNotFound
	}
	delete(c.drafts, code)
	c.app = d.Registration
	return c.appJSON(AppSlug).with(fields{
		"name": d.Name, "owner": c.userJSON(d.Owner), "pem": string(AppKey()), "webhook_secret": d.WebhookSecret,
		"client_id": "Iv1." + rand.Text(), "client_secret": rand.Text(),
	}), nil
}

var (
	newAppPath = regexp.MustCompile(`^(?:/organizations/([^/]+))?/settings/apps/new$`)
	webPage    = template.Must(template.New("").Parse(`<!doctype html><title>{{.Title}}</title><h1>{{.Title}}</h1>
{{with .Draft}}<form method="post" action="/settings/apps"><input type="hidden" name="draft" value="{{.}}">
<input name="name" value="{{$.Name}}"><button id="create">Create GitHub App</button></form>{{end}}`))
)

type webContent struct{ Title, Draft, Name string }

// serveWeb serves the pages of the manifest flow, to a browser in which admin is signed in.
func (g *GitHub) serveWeb(w http.ResponseWriter, r *http.Request) (served bool) {
	owner := newAppPath.FindStringSubmatch(r.URL.Path)
	switch {
	case r.Method == http.MethodPost && owner != nil:
		d, err := readManifest(r, cmp.Or(owner[1], "admin"))
		if err != nil {
			http.Error(w, "Invalid GitHub App configuration: "+err.Error(), http.StatusUnprocessableEntity)
			break
		}
		defer g.lock()()
		id := rand.Text()
		g.drafts[id] = d
		_ = webPage.Execute(w, webContent{"Create GitHub App for " + d.Owner, id, d.Name})
	case r.Method == http.MethodPost && r.URL.Path == "/settings/apps":
		g.confirmManifest(w, r)
	case r.URL.Path == "/apps/"+AppSlug+"/installations/new":
		_ = webPage.Execute(w, webContent{Title: "Install " + g.Registration().Name})
	case r.URL.Path == "/favicon.ico":
		http.NotFound(w, r)
	default:
		return false
	}
	return true
}

func readManifest(r *http.Request, owner string) (*draft, error) {
	var manifest struct {
		Name, URL, Description string
		Public                 bool
		Hook                   struct {
			URL    string
			Active bool
		} `json:"hook_attributes"`
		Redirect    string      `json:"redirect_url"`
		Events      []string    `json:"default_events"`
		Permissions Permissions `json:"default_permissions"`
	}
	decoder := json.NewDecoder(strings.NewReader(r.PostFormValue("manifest")))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&manifest); err != nil {
		return nil, err
	}
	redirect, err := url.ParseRequestURI(manifest.Redirect)
	if err != nil || manifest.URL == "" || manifest.Hook.URL == "" {
		return nil, errors.New("url, redirect_url or the hook's url wasn't supplied")
	}
	for _, event := range manifest.Events {
		if !manifest.Permissions.allow(eventScopes[event], false) {
			return nil, fmt.Errorf("default events are not supported by permissions: %s", event)
		}
	}
	redirect.RawQuery = url.Values{"state": {r.URL.Query().Get("state")}}.Encode()
	granted := Permissions{"metadata": "read"}
	maps.Copy(granted, manifest.Permissions)
	return &draft{Registration: Registration{manifest.Name, owner, manifest.Public, granted, manifest.Events, manifest.Hook.URL, rand.Text()}, redirect: redirect}, nil
}

func (g *GitHub) confirmManifest(w http.ResponseWriter, r *http.Request) {
	id, name := r.PostFormValue("draft"), r.PostFormValue("name")
	defer g.lock()()
	d := g.drafts[id]
	if d == nil || name == "" {
		http.Error(w, "Name can't be blank", http.StatusUnprocessableEntity)
		return
	}
	delete(g.drafts, id)
	code := rand.Text()
	d.Name, d.expires, g.drafts[code] = name, g.now().Add(manifestCodeLife), d
	http.Redirect(w, r, d.redirect.String()+"&code="+code, http.StatusFound)
}
