// Package setup registers Planlane's GitHub App by GitHub's manifest flow, in
// the user's browser, and saves its credentials.
package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"planlane/engine/escape"
	"planlane/internal/gh"
)

// codeLifetime is how long GitHub keeps a manifest's code.
const codeLifetime = time.Hour

type options struct {
	url, organization, name string
	teams                   bool
	githubURL, folder       string
	port                    uint16
	noBrowser               bool
}

// NewCommand returns `planlane-app setup`.
func NewCommand() *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "setup --url https://HOST",
		Short: "Create the GitHub App, in your browser",
		Long: `Create a private GitHub App with the least permissions that Planlane needs, and
save its key and webhook secret in a folder that only you can read.

This serves one page on 127.0.0.1, which sends you to GitHub to confirm.`,
		Example: "  planlane-app setup --url https://planlane.example.com --org my-org",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return run(command.Context(), command.OutOrStdout(), o)
		},
	}
	flags := command.Flags()
	flags.StringVar(&o.url, "url", "", "the `URL` at which GitHub will reach this server")
	flags.StringVar(&o.organization, "org", "", "the `organization` that owns your repositories, if it is not your own account")
	flags.StringVar(&o.name, "name", "", "a `name` for the App; GitHub lets you change it")
	flags.BoolVar(&o.teams, "teams", false, "let the App read the organization's members, for approve.teams")
	flags.StringVar(&o.folder, "dir", "planlane-credentials", "the new `folder` for the credentials")
	flags.StringVar(&o.githubURL, "github-url", gh.PublicAPI, "the REST API's base; https://HOST/api/v3 for GitHub Enterprise Server")
	flags.Uint16Var(&o.port, "port", 0, "the page's `port`, to forward over SSH (default: a free one)")
	flags.BoolVar(&o.noBrowser, "no-browser", false, "only print the page's address")
	return command
}

func run(ctx context.Context, out io.Writer, o options) error {
	f, err := newFlow(o, out)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(o.port))))
	if err != nil {
		return fmt.Errorf("--port: %w", err)
	}
	defer listener.Close()
	// GitHub gives out the key once, so its place is made sure of first.
	if f.folder, err = reserveFolder(o.folder); err != nil {
		return err
	}
	defer f.folder.releaseIfUnused()

	f.host = listener.Addr().String()
	server := &http.Server{Handler: f.handler(), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	fmt.Fprintf(out, "Open this page to create the App:\n\n  %s\n\n", f.startURL())
	if !o.noBrowser {
		// The address is on the screen for when there is no browser to open.
		go func() { _ = browser.OpenURL(f.startURL()) }()
	}

	select {
	case <-f.done:
	case <-ctx.Done():
	case <-time.After(codeLifetime):
	}
	// A conversion under way gets to save its key.
	app := f.end()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		// Browsers hold spare connections open.
		_ = server.Close()
	}
	if app == nil {
		return errors.New("no credentials were saved\n  if GitHub did create the App, delete it under Settings, Developer settings; then run this again")
	}
	_, err = io.WriteString(out, escape.Plain(nextSteps(app)))
	return err
}

func nextSteps(app *created) string {
	return fmt.Sprintf(`Created the App %s. Its credentials are in %s.

1. Start the server:
     %s
2. Install the App on your repositories:
     %s
3. In a clone of each:
     %s
`, app.Slug, app.Folder, app.Serve, app.InstallURL, app.Init)
}
