package runner

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAGroupRunsOneJobAndKeepsTheNewestWaiting(t *testing.T) {
	g := groups{held: map[string][]chan error{}}
	require.NoError(t, g.enter(t.Context(), "pull-1", false))
	require.NoError(t, g.enter(t.Context(), "pull-2", false))

	second, third := g.join("pull-1", false), g.join("pull-1", false)

	assert.ErrorIs(t, <-second, errDisplaced)
	assert.Empty(t, third, "it started beside the first")
	g.leave("pull-1")
	assert.NoError(t, <-third)
}

func TestACancelledJobGivesUpItsPlace(t *testing.T) {
	g := groups{held: map[string][]chan error{}}
	require.NoError(t, g.enter(t.Context(), "pull-1", false))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	assert.ErrorIs(t, g.enter(ctx, "pull-1", false), context.Canceled)

	g.leave("pull-1")
	assert.Empty(t, g.held)
}
