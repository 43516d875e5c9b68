package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	"planlane/catalog"
	"planlane/internal/release"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
)

const (
	// requestGrace is how long open requests may take to finish at shutdown.
	requestGrace = 5 * time.Second
	// gcPercent trades a little time for memory. The server mostly waits for GitHub.
	gcPercent = 40
)

func newServeCommand() *cobra.Command {
	var s settings
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Take webhooks and reconcile pull requests",
		Long: "Take webhooks at POST /webhook and reconcile pull requests.\n\n" +
			"Each flag has a variable, such as " + variableOf("app-id") + " for --app-id; the flag wins.\n" +
			secretVariable + " and " + keyVariable + " hold the secrets themselves.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := s.complete(cmd.Flags()); err != nil {
				return err
			}
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(gcPercent)
			}
			s.Log = newLogger(cmd.ErrOrStderr(), s.level)
			return serve(cmd.Context(), s)
		},
	}
	s.define(cmd.Flags())
	return cmd
}

// newLogger writes JSON. Errors quote what other systems said, so they are cleaned first.
func newLogger(out io.Writer, level slog.Level) *slog.Logger {
	return slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, attribute slog.Attr) slog.Attr {
		if attribute.Key == "error" {
			attribute.Value = slog.StringValue(catalog.Redact(attribute.Value.String()))
		}
		return attribute
	}}))
}

func serve(ctx context.Context, s settings) (err error) {
	// Listening comes first, so that a port in use stops the server before it takes any work.
	public, err := net.Listen("tcp", s.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer public.Close()
	started := []any{"address", public.Addr().String(), "version", release.Version()}
	var private net.Listener
	if s.metricsListen != "" {
		if private, err = net.Listen("tcp", s.metricsListen); err != nil {
			return fmt.Errorf("--metrics-listen: %w", err)
		}
		defer private.Close()
		started = append(started, "metrics", private.Addr().String())
	}
	app, err := New(ctx, s.Options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, app.Close()) }()

	servers, ctx := errgroup.WithContext(ctx)
	servers.Go(func() error { return serveUntilDone(ctx, public, app, s.Log) })
	if private != nil {
		mux := http.NewServeMux()
		mux.Handle("GET /metrics", app.Metrics())
		servers.Go(func() error { return serveUntilDone(ctx, private, mux, s.Log) })
	}
	if len(s.Accounts) == 0 {
		s.Log.InfoContext(ctx, "serving every account that installs the App; --allow-accounts narrows that")
	}
	s.Log.InfoContext(ctx, "listening", started...)
	err = servers.Wait()
	s.Log.InfoContext(ctx, "stopping")
	return err
}

func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		// GitHub gives up on a delivery after ten seconds, and Enterprise Server after thirty.
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: 40 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	broken := make(chan error, 1)
	go func() { broken <- server.Serve(listener) }()
	select {
	case err := <-broken:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		// What is cut off was not acknowledged, and is caught up later.
		return server.Close()
	}
	return nil
}
