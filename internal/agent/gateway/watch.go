package gateway

import (
	"slices"
	"strings"

	"planlane/catalog"
	"planlane/internal/agent/activity"
)

// tell passes events to the watcher, without the key or its stand-in.
func (g *Gateway) tell(events ...activity.Event) {
	if g.opts.Watch == nil {
		return
	}
	hide := func(text string) string {
		return strings.ReplaceAll(string(g.withoutKey([]byte(text))), g.Token, catalog.Redacted)
	}
	for _, event := range events {
		event.Model = g.opts.Model.Key
		event.Tool = hide(event.Tool)
		event.Text = hide(event.Text)
		event.Details = hide(event.Details)
		g.opts.Watch(event)
	}
}

// tellReply tells of a whole reply. One that broke off could end in half a secret, which nothing would recognise.
func (g *Gateway) tellReply(reply *activity.Reply) {
	events := reply.Events()
	if slices.ContainsFunc(events, func(e activity.Event) bool { return e.Kind == activity.Called }) {
		g.awaitsResults.Store(true)
	}
	g.tell(events...)
}

// tellResults tells of the tools' output in a request, once however often the harness repeats the request.
func (g *Gateway) tellResults(request []byte) {
	if g.opts.Watch == nil || !g.awaitsResults.Load() {
		return
	}
	if results := activity.Results(request); len(results) > 0 {
		g.awaitsResults.Store(false)
		g.tell(results...)
	}
}
