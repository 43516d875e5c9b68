package local

import (
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// From anywhere else, a terminal that wraps the rows as it narrows would keep the first of them.
func TestTheLiveViewLeavesTheCursorAtItsStart(t *testing.T) {
	view := &liveView{board: newBoard()}

	view.Update(tea.WindowSizeMsg{Width: 80, Height: 24})

	require.NotNil(t, view.View().Cursor)
	assert.Equal(t, tea.Position{}, view.View().Cursor.Position)
}
