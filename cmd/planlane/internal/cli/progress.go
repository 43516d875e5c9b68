package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/mattn/go-isatty"

	"planlane/engine/escape"
)

// logProgressEvery is how often a log hears that a command is still at work.
const logProgressEvery = 30 * time.Second

// showProgress tells a waiting person what is being done and for how long. A
// terminal gets one line that is redrawn. Call done before writing anything else.
func showProgress(out io.Writer, doing string) (done func()) {
	doing = escape.LogLine(doing)
	if !isCapableTerminal(out) {
		return every(logProgressEvery, func(elapsed time.Duration) { fmt.Fprintf(out, "%s (%s)\n", doing, elapsed) })
	}
	// Wrapping is off while the line is drawn, as a wrapped line could not be erased.
	const erase, noWrap, wrap = "\r\x1b[K", "\x1b[?7l", "\x1b[?7h"
	draw := func(elapsed time.Duration) { fmt.Fprintf(out, "%s%s[%s] %s%s", erase, noWrap, elapsed, doing, wrap) }
	draw(0)
	stop := every(time.Second, draw)
	return func() {
		stop()
		fmt.Fprint(out, erase)
	}
}

// every calls tick at each interval until stop, which waits for a call under way.
func every(interval time.Duration, tick func(elapsed time.Duration)) (stop func()) {
	start := time.Now()
	ticker := time.NewTicker(interval)
	stopped := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for {
			select {
			case now := <-ticker.C:
				tick(now.Sub(start).Round(time.Second))
			case <-stopped:
				return
			}
		}
	})
	return func() {
		ticker.Stop()
		close(stopped)
		ticking.Wait()
	}
}

// isCapableTerminal reports whether out understands escape sequences.
func isCapableTerminal(out io.Writer) bool { return isTerminal(out) && os.Getenv("TERM") != "dumb" }

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

// widthOf returns a terminal's columns, or for anything else as many as read well in a log.
func widthOf(out io.Writer) int {
	if file, ok := out.(*os.File); ok {
		if width, _, err := term.GetSize(file.Fd()); err == nil && width > 0 {
			return width
		}
	}
	return 100
}
