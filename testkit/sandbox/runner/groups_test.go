package runner

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAGroupRunsOneJobAndKeepsTheNewestWaiting(t *testing.T) {
	g := groups{held: map[string]chan error{}}
	require.NoError(t, g.enter(t.Context(), "pull-1"))
	require.NoError(t, g.enter(t.Context(), "pull-2"))

	second, third := g.join("pull-1"), g.join("pull-1")

	assert.ErrorIs(t, <-second, errDisplaced)
	assert.Empty(t, third, "it started beside the first")
	g.leave("pull-1")
	assert.NoError(t, <-third)
}

func TestACancelledJobGivesUpItsPlace(t *testing.T) {
	g := groups{held: map[string]chan error{}}
	require.NoError(t, g.enter(t.Context(), "pull-1"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	assert.ErrorIs(t, g.enter(ctx, "pull-1"), context.Canceled)

	g.leave("pull-1")
	assert.Empty(t, g.held)
}
