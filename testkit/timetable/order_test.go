package timetable

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

const asWritten = "order: written\n"

func TestTheReviewersOrderIsNearlyAsQuickAsAStatedOneAndQuickerThanTheWritten(t *testing.T) {
	t.Parallel()
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			stated := s.plan(1, 1)
			silent := unstated(stated, 0, 1)
			took := timeToGreen(t, silent, "")
			assert.Less(t, ratio(took, timeToGreen(t, silent, asWritten)), 1.0)
			assert.Less(t, ratio(took, timeToGreen(t, stated, eager)), 1.15)
		})
	}
}

func TestShortLanesShareAJobOnceTheirPaceIsKnown(t *testing.T) {
	t.Parallel()
	jobs := func(minutes func(float64) float64) (count int) {
		c := newClock(t, unstated(timed(minutes, each(diamonds))(rand.New(rand.NewPCG(1, 1)), 24), 0, 1), 0, "")
		c.askForRun()
		c.play()
		for _, order := range c.Record.Orders {
			count += len(order.Matrix())
		}
		return count
	}

	assert.LessOrEqual(t, jobs(tiny), 4)
	assert.GreaterOrEqual(t, jobs(usual), 16, "longer ones run side by side")
}

func TestARunEndsGreenWhateverItsReviewersMiss(t *testing.T) {
	t.Parallel()
	for _, s := range shapes {
		for seed, missed := range []float64{0.04, 0.3, 1} {
			for _, settings := range []string{"", inWaves} {
				if testing.Short() && seed != 1 {
					continue
				}
				t.Run(fmt.Sprint(s.name, "/", missed, "/", settings), func(t *testing.T) {
					t.Parallel()
					timeToGreen(t, unstated(s.plan(1, uint64(seed)), missed, uint64(seed)), settings)
				})
			}
		}
	}
}
