package scenario

import (
	"testing"

	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
)

// landingHost is the Action with the input landing-token in its settle job.
type landingHost struct {
	actionHost
	token func() string
}

func (h landingHost) finishing(run fakegithub.Run) error {
	environment := jobEnvironment(run, "settle")
	environment["INPUT_LANDING_TOKEN"] = h.token()
	return h.w.step(loopToken, environment)
}

func TestALandingTokenMovesTheBranchAndDoesNothingElse(t *testing.T) {
	for name, given := range map[string]bool{"given": true, "empty": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, func(w *world) host {
				return landingHost{newAction(w).(actionHost), func() string { return map[bool]string{true: w.InstallationToken()}[given] }}
			}, models, false)
			w.approved()
			var startsCI []bool
			w.Subscribe(func(e fakegithub.Event) {
				if e.Name == "pull_request" && e.Action == "synchronize" {
					startsCI = append(startsCI, e.StartsWorkflows)
				}
			})

			var byApp []string
			for _, request := range w.requestsIn(func() { w.label(w.maintainer, "planlane:wave") }) {
				if request.Actor == fakegithub.AppBot {
					byApp = append(byApp, request.Operation)
				}
			}

			assert.Len(t, w.landings(), 1)
			assert.Equal(t, []bool{given}, startsCI)
			assert.Equal(t, map[bool][]string{true: {"MoveBranch"}}[given], byApp)
			assert.True(t, w.isApproved(), "the landing is Planlane's own, whoever pushed it")
		})
	}
}
