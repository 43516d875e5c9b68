package scenario

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"planlane/engine/ledger"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The stored formats are a promise: these files are never rewritten, and every release must read them whole.
func TestALedgerOfEachFormatOpensWhole(t *testing.T) {
	stamp := func(version int) []byte { return fmt.Appendf(nil, `"version": %d`, version) }
	for version := 2; version <= ledger.Version; version++ {
		stored, err := os.ReadFile(fmt.Sprintf("testdata/ledger-%d.json", version))
		require.NoError(t, err)
		record, err := ledger.Decode(1, stored)
		require.NoError(t, err)
		encoded, err := record.Encode()
		require.NoError(t, err)
		assert.JSONEq(t, string(bytes.Replace(stored, stamp(version), stamp(ledger.Version), 1)), string(encoded))

		_, err = ledger.Decode(1, bytes.Replace(stored, stamp(version), stamp(ledger.Version+1), 1))
		require.ErrorContains(t, err, "upgrade Planlane")
		_, err = ledger.Decode(2, stored)
		require.ErrorContains(t, err, "not this pull request's")
	}
}
