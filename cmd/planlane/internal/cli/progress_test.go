package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestALogHearsOfProgressOnlyWhenTheWaitIsLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for wait, want := range map[time.Duration]string{
			29 * time.Second: "",
			70 * time.Second: "Waiting for a�[2J (30s)\nWaiting for a�[2J (1m0s)\n",
		} {
			var log strings.Builder
			done := showProgress(&log, "Waiting for a\x1b[2J")
			time.Sleep(wait)
			done()
			time.Sleep(time.Hour)
			assert.Equal(t, want, log.String())
		}
	})
}
