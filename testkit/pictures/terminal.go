package main

import (
	"html"
	"regexp"
	"strings"
)

const terminalStyle = `<style>
  body { margin: 0; }
  pre { margin: 0; padding: 16px; border-radius: 6px; background: #0d1117; color: #e6edf3; font: 12px/1.45 "DejaVu Sans Mono", monospace; }
  .sgr31 { color: #ff7b72; } .sgr32 { color: #3fb950; } .sgr33 { color: #d29922; } .sgr36 { color: #39c5cf; }
</style>`

// styled is a sequence that sets the style, and the text up to the next one.
var styled = regexp.MustCompile("\x1b\\[([0-9;]*)m([^\x1b]*)")

// terminalPage draws a screen as tmux prints it. The live view uses one colour at a time, and no other style.
func terminalPage(screen string) string {
	text := html.EscapeString(strings.TrimSpace(screen))
	return terminalStyle + "<pre>" + styled.ReplaceAllString(text, `<span class="sgr$1">$2</span>`) + "</pre>"
}
