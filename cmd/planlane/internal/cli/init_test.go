package cli_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"planlane/testkit/fakegithub"
	"planlane/testkit/fakegithub/schema"
)

// TestSetUp gives each script an empty repository on a stand-in of its own.
// $ORIGIN is where its admin pushes, and $ADMIN and $WRITER are tokens.
func TestSetUp(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts servers")
	}
	type key struct{}
	params := scriptParams()
	params.Dir = "testdata/setup"
	params.UpdateScripts = os.Getenv("UPDATE_SCRIPTS") != ""
	params.Setup = func(env *testscript.Env) error {
		server := httptest.NewUnstartedServer(nil)
		g := fakegithub.New(t, fakegithub.Options{URL: "http://" + server.Listener.Addr().String(), Dir: t.TempDir(), Empty: true})
		g.SetNeighbour("acme/planlane", fakegithub.Neighbour{Visibility: "public"})
		mux := http.NewServeMux()
		mux.Handle("/"+fakegithub.Owner+"/", g)
		mux.Handle("/", &httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: schema.Optional(t).Transport(g)})
		server.Config.Handler = mux
		server.Start()
		env.Defer(server.Close)
		env.Values[key{}] = g
		admin := g.UserToken("admin")
		env.Vars = append(env.Vars, "API="+g.URL(), "ADMIN="+admin, "WRITER="+g.UserToken("writer"),
			"ORIGIN="+strings.Replace(g.GitURL(), "://", "://admin:"+admin+"@", 1), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
			"GIT_AUTHOR_NAME=admin", "GIT_AUTHOR_EMAIL=admin@example.com", "GIT_COMMITTER_NAME=admin", "GIT_COMMITTER_EMAIL=admin@example.com")
		return nil
	}
	// github secret ENVIRONMENT NAME | free-plan | requests | stdout
	params.Cmds["github"] = func(ts *testscript.TestScript, _ bool, args []string) {
		g := ts.Value(key{}).(*fakegithub.GitHub)
		switch args[0] {
		case "secret":
			g.SetSecret(args[1], args[2])
		case "free-plan":
			g.UseFreePlan()
		case "requests":
			for _, request := range g.Requests() {
				_, _ = ts.Stdout().Write([]byte(request.Method + " " + request.Path + "\n"))
			}
			_, _ = ts.Stdout().Write([]byte("end\n"))
		case "stdout":
			// The stand-in's port is new in each run.
			_, _ = ts.Stdout().Write([]byte(strings.ReplaceAll(ts.ReadFile("stdout"), g.URL(), "https://github.test")))
		default:
			ts.Fatalf("no such command")
		}
	}
	testscript.Run(t, params)
}
