package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"planlane/internal/gh"

	"github.com/spf13/cobra"
)

func newServeCommand() *cobra.Command {
	var options Options
	var listen, keyFile string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Take webhooks and reconcile pull requests",
		Long:  "Take webhooks at POST /webhook and reconcile pull requests. The webhook secret comes from PLANLANE_WEBHOOK_SECRET.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			options.WebhookSecret, options.Log = os.Getenv("PLANLANE_WEBHOOK_SECRET"), slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
			if options.WebhookSecret != "" {
				if options.AppID == 0 || keyFile == "" {
					return errors.New("give the App's id with --app-id and its key with --private-key-file")
				}
				if options.PrivateKey, err = os.ReadFile(keyFile); err != nil {
					return fmt.Errorf("--private-key-file: %w", err)
				}
			}
			return serve(cmd.Context(), listen, options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&listen, "listen", ":8080", "address to listen on")
	flags.Int64Var(&options.AppID, "app-id", 0, "the App's id")
	flags.StringVar(&keyFile, "private-key-file", "", "the App's private key, as PEM")
	flags.StringVar(&options.GitHubURL, "github-url", gh.PublicAPI, "the REST API's base; https://HOST/api/v3 for GitHub Enterprise Server")
	flags.StringVar(&options.Database, "database", "planlane.db", "the queue's SQLite file")
	return cmd
}

func serve(ctx context.Context, address string, options Options) (err error) {
	app, err := New(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, app.Close()) }()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	options.Log.InfoContext(ctx, "listening", "address", listener.Addr().String())
	// GitHub gives up on a delivery after ten seconds, and Enterprise Server after thirty.
	server := &http.Server{Handler: app, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: 40 * time.Second, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		return server.Shutdown(grace)
	}
}
