package gateway_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog"
	"planlane/engine/ledger"
	"planlane/internal/agent/gateway"
	"planlane/testkit/fakemodel"
)

func TestTheDefaultCapInDollarsHoldsOnlyAModelWithAPrice(t *testing.T) {
	budget := ledger.Budget{USD: 0.0001, USDIfPriced: true}
	r := start(t, messages, fakemodel.New(), gateway.Options{Budget: budget})
	for _, want := range []int{http.StatusOK, http.StatusForbidden} {
		status, _ := send(r.request(http.MethodPost, messages.path, messages.body()))
		assert.Equal(t, want, status)
	}
	_, err := r.Close()
	assert.ErrorIs(t, err, gateway.ErrBudget)

	unpriced, err := gateway.Start(t.Context(), gateway.Options{Model: catalog.Model{ID: "our-own"}, Budget: budget})
	require.NoError(t, err)
	_, _ = unpriced.Close()
}
