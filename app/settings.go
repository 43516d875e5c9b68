package app

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"time"

	"planlane/app/queue"
	"planlane/catalog/textfile"
	"planlane/internal/gh"

	"github.com/spf13/pflag"
)

// Secrets have no flag, since anyone on the machine can read a command line.
const (
	secretVariable = "PLANLANE_WEBHOOK_SECRET"
	keyVariable    = "PLANLANE_PRIVATE_KEY"
)

const (
	minLease   = 2 * time.Second
	maxWorkers = 10_000
)

var (
	errNoSecret = errors.New("there is no webhook secret, so anyone could forge an event: set " + secretVariable + " to the App's, or give --webhook-secret-file")
	// Managed users' logins hold an underscore.
	accountName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)
)

// settings are what `serve` is told.
type settings struct {
	Options
	listen, metricsListen string
	keyFile, secretFile   string
	level                 slog.Level
}

func (s *settings) define(flags *pflag.FlagSet) {
	flags.Int64Var(&s.AppID, "app-id", 0, "the App's `id`")
	flags.StringVar(&s.keyFile, "private-key-file", "", "`file` with the App's private key, as PEM")
	flags.StringVar(&s.secretFile, "webhook-secret-file", "", "`file` with the App's webhook secret")
	flags.StringVar(&s.GitHubURL, "github-url", gh.PublicAPI, "the REST API's base `URL`; https://HOST/api/v3 for GitHub Enterprise Server")
	flags.StringSliceVar(&s.Accounts, "allow-accounts", nil, "serve only these users and organizations, by `login` (default all that install the App)")
	flags.StringVar(&s.Database, "database", "planlane.db", "the queue's SQLite `file`, or a postgres:// URL for several replicas")
	flags.StringVar(&s.listen, "listen", ":8080", "`address` for webhooks and health checks")
	flags.StringVar(&s.metricsListen, "metrics-listen", "", "`address` for Prometheus's GET /metrics (default none)")
	flags.IntVar(&s.Workers, "workers", queue.DefaultWorkers, "how many pull requests this replica works on at once")
	flags.DurationVar(&s.Lease, "lease", queue.DefaultLease, "how long this replica may be silent before others take over its work")
	flags.TextVar(&s.level, "log-level", slog.LevelInfo, "`level`: debug, info, warn or error")
}

func variableOf(flag string) string {
	return "PLANLANE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// complete fills in what the flags left out from the environment.
func (s *settings) complete(flags *pflag.FlagSet) error {
	// Read before the environment sets any flag: a file that is named on the command line beats a variable.
	if !flags.Changed("webhook-secret-file") {
		s.WebhookSecret = os.Getenv(secretVariable)
	}
	if !flags.Changed("private-key-file") {
		s.PrivateKey = []byte(os.Getenv(keyVariable))
	}
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		// An empty variable counts as none, unless that would open the App to everyone.
		value, set := os.LookupEnv(variableOf(flag.Name))
		given := value != "" || set && flag.Name == "allow-accounts"
		if given && !flag.Changed {
			if err := flags.Set(flag.Name, value); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", variableOf(flag.Name), err))
			}
		}
	})
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return cmp.Or(s.readSecrets(), s.check(flags))
}

func (s *settings) readSecrets() (err error) {
	if s.WebhookSecret == "" && s.secretFile != "" {
		secret, err := os.ReadFile(s.secretFile)
		if err != nil {
			return fmt.Errorf("--webhook-secret-file: %w", err)
		}
		s.WebhookSecret = strings.TrimRight(textfile.Decode(secret), "\r\n")
	}
	if len(s.PrivateKey) == 0 && s.keyFile != "" {
		if s.PrivateKey, err = os.ReadFile(s.keyFile); err != nil {
			return fmt.Errorf("--private-key-file: %w", err)
		}
	}
	return nil
}

func (s *settings) check(flags *pflag.FlagSet) error {
	for i, account := range s.Accounts {
		s.Accounts[i] = strings.TrimSpace(account)
		if !accountName.MatchString(s.Accounts[i]) {
			return fmt.Errorf("--allow-accounts: %q is not a login; give users and organizations, such as acme,acme-labs", account)
		}
	}
	switch {
	case s.WebhookSecret == "":
		return errNoSecret
	case s.AppID <= 0 || len(s.PrivateKey) == 0:
		return errors.New("give the App's id with --app-id and its key with --private-key-file")
	case flags.Changed("allow-accounts") && len(s.Accounts) == 0:
		return errors.New("--allow-accounts is empty: name an account, or leave out the flag and its variable to serve all")
	case s.Workers < 1 || s.Workers > maxWorkers:
		return fmt.Errorf("--workers is %d: give a number from 1 to %d", s.Workers, maxWorkers)
	case s.Lease < minLease:
		return fmt.Errorf("--lease is %s: give %s or more", s.Lease, minLease)
	}
	return nil
}
