package gh

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzEndOfLog puts text of any length before and after a job's last error.
func FuzzEndOfLog(f *testing.F) {
	f.Add("ok\n", uint16(3), uint16(0))
	f.Add("2027-01-04T09:00:00.0000000Z \x1b[32mok\x1b[0m\r\n", uint16(5000), uint16(5000))
	f.Add("one line with no end ", uint16(9000), uint16(9000))
	f.Fuzz(func(t *testing.T, text string, before, after uint16) {
		log := strings.Repeat(text, int(before)) + "\nwant 3, got 4\n" + errorMark + "exit 1\n" + strings.Repeat(text, int(after))
		if len(log) > 1<<20 || strings.Count(log, errorMark) > 1 {
			t.Skip()
		}

		end, err := endOfLog(strings.NewReader(log))

		require.NoError(t, err)
		require.True(t, strings.HasSuffix(end, "want 3, got 4\n"+errorMark+"exit 1"), "%.100q", end[max(len(end)-100, 0):])
		require.LessOrEqual(t, len(end), 3*logWindow)
	})
}
