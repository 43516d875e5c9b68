package setup

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"planlane/internal/gh"
	"planlane/internal/gh/admin"
)

const webhookPath = "/webhook"

// manifest is the App as GitHub is asked to register it.
type manifest struct {
	Name        string `json:"name,omitempty"`
	Description string `json:"description"`
	Homepage    string `json:"url"`
	Hook        struct {
		URL    string `json:"url"`
		Active bool   `json:"active"`
	} `json:"hook_attributes"`
	Redirect    string            `json:"redirect_url"`
	Public      bool              `json:"public"`
	Permissions admin.Permissions `json:"default_permissions"`
	Events      []string          `json:"default_events"`
}

var accountName = regexp.MustCompile(`^[\w-]*$`)

func newManifest(o options) (manifest, error) {
	server, err := url.Parse(o.url)
	switch {
	case o.url == "":
		return manifest{}, errors.New("GitHub needs an address for its webhooks\n  give --url https://HOST; you can change it later in the App's settings")
	case err != nil || !isServerAddress(server):
		return manifest{}, fmt.Errorf("--url %q is not a server's address\n  give one such as https://planlane.example.com", o.url)
	case admin.IsLoopback(server) && o.githubURL == gh.PublicAPI:
		return manifest{}, fmt.Errorf("GitHub cannot reach --url %q\n  give the server's public address, or that of a tunnel to it", o.url)
	case !accountName.MatchString(o.organization):
		return manifest{}, fmt.Errorf("--org %q is not an organization's name\n  give it as it is in its URL, such as my-org", o.organization)
	case o.teams && o.organization == "":
		return manifest{}, errors.New("--teams needs --org, as only organizations have teams")
	}
	m := manifest{
		Name: o.name, Description: "Checks, reviews, gates and runs the implementation plan in a pull request.",
		Homepage:    strings.TrimSuffix(strings.TrimRight(server.String(), "/"), webhookPath),
		Permissions: admin.AppPermissions(o.teams), Events: admin.AppEvents,
	}
	m.Hook.URL = m.Homepage + webhookPath
	m.Hook.Active = true
	if m.Name == "" && o.organization != "" {
		// Names are unique across GitHub.
		m.Name = "planlane-" + o.organization
	}
	return m, nil
}

func isServerAddress(u *url.URL) bool {
	isWeb := u.Scheme == "https" || u.Scheme == "http"
	hasExtras := u.User != nil || u.RawQuery != "" || u.Fragment != ""
	return isWeb && u.Hostname() != "" && !hasExtras
}

// registrationURL is GitHub's page that takes a manifest.
func registrationURL(site *url.URL, organization string) *url.URL {
	if organization != "" {
		site = site.JoinPath("organizations", organization)
	}
	return site.JoinPath("settings/apps/new")
}
