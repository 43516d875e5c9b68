package setup_test

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/shell"

	"planlane/app"
)

const asProgram = "SETUP_TEST_AS_PLANLANE_APP"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(app.Main())
	}
	os.Exit(m.Run())
}

func TestTheServerStartsWithWhatWasSaved(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a server")
	}
	s := start(t)
	s.get(s.confirm())
	output, err := s.wait()
	require.NoError(t, err)
	printed, err := shell.Fields(regexp.MustCompile(`planlane-app serve .*`).FindString(output), nil)
	require.NoError(t, err)
	self, err := os.Executable()
	require.NoError(t, err)

	for name, c := range map[string]struct{ args, env []string }{
		"the printed command": {args: printed[1:]},
		"app.env":             {[]string{"serve"}, strings.Split(strings.TrimSpace(s.file("app.env")), "\n")},
	} {
		t.Run(name, func(t *testing.T) {
			server := exec.Command(self, append(c.args, "--listen", "127.0.0.1:0")...)
			server.Dir, server.Env = t.TempDir(), append([]string{asProgram + "=1"}, c.env...)
			log, err := server.StderrPipe()
			require.NoError(t, err)
			require.NoError(t, server.Start())
			defer func() { _ = server.Process.Kill(); _ = server.Wait() }()

			// It listens only once GitHub has taken its key.
			said := ""
			for lines := bufio.NewScanner(log); !strings.Contains(said, `"listening"`); said += lines.Text() {
				require.True(t, lines.Scan(), said)
			}
		})
	}
}
