package job

import (
	"strings"

	"planlane/internal/agent/activity"
)

// The log shows this much of each text, and this much of the agents' work in all. The transcript has more.
const (
	maxLoggedTextBytes     = 600
	maxLoggedActivityBytes = 8 << 20
)

// workOn names the lane that the events from now on belong to.
func (l *logger) workOn(lane string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lane = lane
}

// report logs an event and passes it to the host's watcher, with its secrets masked.
func (l *logger) report(e activity.Event) {
	e.Tool = l.secrets.clean(e.Tool)
	e.Text = l.secrets.clean(e.Text)
	e.Details = l.secrets.clean(e.Details)
	line := logLine(e)

	l.mu.Lock()
	e.Lane = l.lane
	hadRoom := l.activityBytes < maxLoggedActivityBytes
	l.activityBytes += len(line)
	hasRoom := l.activityBytes < maxLoggedActivityBytes
	l.mu.Unlock()

	switch {
	case line == "":
	case hasRoom || e.Kind == activity.Began || e.Kind == activity.Ran:
		l.printf("%s", line)
	case hadRoom:
		l.printf("[the rest of the agents' work is left out]")
	}
	if l.watch != nil {
		l.watch(e)
	}
}

func logLine(e activity.Event) string {
	text := strings.ReplaceAll(activity.Abridge(e.Text, maxLoggedTextBytes), "\n", "\n    ")
	switch {
	case e.Kind == activity.Began:
		return e.Text
	case e.Kind == activity.Ran:
		return e.Tool + ": " + e.Text
	case e.Kind == activity.Spent:
		return e.Model + " has used " + e.Headline()
	case e.Kind == activity.Called:
		return e.Model + " > " + e.Headline()
	case text == "" || e.Kind == activity.Changed:
		return ""
	case e.Kind == activity.Said:
		return e.Model + ": " + text
	}
	return "    " + text
}
