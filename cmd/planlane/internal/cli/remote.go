package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"planlane/cmd/planlane/internal/install"
	"planlane/internal/gh"
	"planlane/internal/gh/admin"
)

const publicHost = "github.com"

var (
	// A remote is a URL, or in scp's form [USER@]HOST:PATH.
	remoteShape     = regexp.MustCompile(`^(?:\w[\w+]*://)?(?:[^/]*@)?([^/:]+)(?::\d+/|[:/]/?)([\w.-]+/[\w.-]+?)(?:\.git)?/?$`)
	repositoryShape = regexp.MustCompile(`^[\w-]+/\.?[\w-][\w.-]*$`)
)

// remoteOptions say which repository on which GitHub init and doctor work on.
type remoteOptions struct {
	repository, url string
	appID           int64
}

type remote struct {
	gh.Options
	repository string
}

func (o *remoteOptions) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&o.repository, "repo", "", "the repository, as `OWNER/NAME` (default: that of the remote origin)")
	command.Flags().StringVar(&o.url, "github-url", "", "the REST API's base `URL`, such as https://HOST/api/v3 (default: $GITHUB_API_URL, or github.com's)")
	command.Flags().Int64Var(&o.appID, "app-id", 0, "the App's `id`, for when GitHub does not show a private App")
}

// locate never takes the API's host from the remote, which could then get a token that is meant for github.com.
func (o remoteOptions) locate(ctx context.Context, root install.Folder) (remote, error) {
	api := cmp.Or(o.url, os.Getenv("GITHUB_API_URL"))
	r := remote{Options: gh.Options{URL: cmp.Or(api, gh.PublicAPI), MaxWait: time.Minute}, repository: o.repository}
	if r.repository == "" {
		// The address is not shown, as it may hold a password.
		address, _ := exec.CommandContext(ctx, "git", "-C", string(root), "remote", "get-url", "origin").Output()
		origin := remoteShape.FindStringSubmatch(strings.TrimSpace(string(address)))
		if origin == nil {
			return r, errors.New("there is no remote origin that names a repository\n  add one, or give --repo OWNER/NAME")
		}
		if host := strings.ToLower(origin[1]); api == "" && host != publicHost && !strings.HasSuffix(host, "."+publicHost) {
			return r, fmt.Errorf("the remote origin is on %s\n  give its API with --github-url, or for github.com, --repo OWNER/NAME", host)
		}
		r.repository = origin[2]
	}
	if !repositoryShape.MatchString(r.repository) {
		return r, fmt.Errorf("%q is not a repository\n  give --repo OWNER/NAME", r.repository)
	}
	return r, nil
}

func (o remoteOptions) connect(ctx context.Context, root install.Folder) (remote, error) {
	r, err := o.locate(ctx, root)
	if err != nil {
		return r, err
	}
	site, err := admin.Site(r.URL)
	if err != nil {
		return r, err
	}
	variables := tokenVariables(site.Host)
	var token string
	for _, name := range variables {
		token = cmp.Or(token, os.Getenv(name))
	}
	if token == "" {
		stored, _ := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", site.Host).Output()
		token = string(stored)
	}
	token = strings.TrimSpace(token)
	if token == "" {
		return r, fmt.Errorf("there is no token for %s\n  set %s, or run `gh auth login`", site.Host, variables[0])
	}
	r.Authenticated = gh.Token(token, http.DefaultTransport)
	return r, nil
}

// tokenVariables names where a host's token may be. As for the gh command, GH_TOKEN is for GitHub's
// own hosts, unless the same environment names another, as a workflow's does.
func tokenVariables(host string) []string {
	const enterprise = "GH_ENTERPRISE_TOKEN"
	general := []string{"GH_TOKEN", "GITHUB_TOKEN"}
	if host == publicHost || strings.HasSuffix(host, ".ghe.com") {
		return general
	}
	if named, err := admin.Site(os.Getenv("GITHUB_API_URL")); err == nil && named.Host == host {
		return append([]string{enterprise}, general...)
	}
	return []string{enterprise}
}
