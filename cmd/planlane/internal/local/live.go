package local

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// Display says where a run shows its progress.
type Display struct {
	Out io.Writer
	// Live is set if Out is a terminal that can redraw the rows. Otherwise it gets a line for each step.
	Live   bool
	Colour bool
	// Keys is the terminal's input, or nil.
	Keys io.Reader
}

// attach shows the board until detach is called. In the live view, Ctrl-C calls interrupt.
func (d Display) attach(b *board, interrupt func()) (detach func()) {
	if !d.Live {
		say := func(line string) { fmt.Fprintln(d.Out, line) }
		b.tell(say, say)
		return func() {}
	}
	view := &liveView{board: b, colour: d.Colour, began: time.Now(), interrupt: interrupt}
	const framesPerSecond = 10
	program := tea.NewProgram(view, tea.WithOutput(d.Out), tea.WithInput(d.Keys), tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond))
	// The view reads the board, so the board must never wait for the view.
	const backlog = 256
	lines := make(chan string, backlog)
	b.tell(func(line string) {
		select {
		case lines <- line:
		default:
		}
	}, func(string) {})
	go func() {
		for line := range lines {
			program.Println(line)
		}
		program.Send(closing{})
	}()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if _, err := program.Run(); err != nil {
			fmt.Fprintln(d.Out, "planlane: warning: the run goes on with no live view:", err)
		}
	}()
	return func() {
		b.tell(func(string) {}, func(string) {})
		close(lines)
		<-ended
	}
}

// liveView draws a row for each lane, below the lines that say what has ended.
type liveView struct {
	board         *board
	colour        bool
	began         time.Time
	interrupt     func()
	width, height int
	interrupted   bool
	closed        bool
}

type (
	tick    struct{}
	closing struct{}
)

func (v *liveView) Init() tea.Cmd {
	return tea.Tick(200*time.Millisecond, func(time.Time) tea.Msg { return tick{} })
}

func (v *liveView) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case tick:
		return v, v.Init()
	case closing:
		v.closed = true
		return v, tea.Quit
	case tea.WindowSizeMsg:
		v.width = message.Width
		v.height = message.Height
	case tea.KeyPressMsg:
		if message.String() == "ctrl+c" {
			v.interrupted = true
			v.interrupt()
		}
	}
	return v, nil
}

func (v *liveView) View() tea.View {
	if v.closed || v.width == 0 {
		return tea.NewView("")
	}
	rows, spent := v.board.read()
	// Room is left for the last line, and for the one that counts the rows left out.
	shown := mostPressing(rows, max(v.height-3, 1))
	lines := table(shown, v.width, v.colour)
	if left := len(rows) - len(shown); left > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", left))
	}
	hint := "Ctrl-C stops; the same command resumes."
	if v.interrupted {
		hint = "Stopping the agents."
	}
	footer := fmt.Sprintf("%s, %s spent. %s", clock(time.Since(v.began)), cmp.Or(cost(spent), "nothing"), hint)
	view := tea.NewView(strings.Join(append(lines, ansi.Truncate(footer, v.width, "…")), "\n"))
	// A terminal that is narrowed wraps the rows, so only from the first is the way back to their start still known.
	view.Cursor = tea.NewCursor(0, 0)
	view.Cursor.Blink = false
	return view
}

// mostPressing keeps the rows that are at work, and fills any room with those around the first of them.
func mostPressing(rows []row, room int) []row {
	if len(rows) <= room {
		return rows
	}
	first := max(slices.IndexFunc(rows, func(r row) bool { return r.order != "" }), 0)
	distance := func(i int) int {
		switch {
		case !rows[i].since.IsZero():
			return -1
		case rows[i].order != "":
			return 0
		}
		return 1 + max(i-first, first-i)
	}
	places := make([]int, len(rows))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return distance(a) - distance(b) })
	var kept []row
	for _, i := range slices.Sorted(slices.Values(places[:room])) {
		kept = append(kept, rows[i])
	}
	return kept
}
