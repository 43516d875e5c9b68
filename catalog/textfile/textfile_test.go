package textfile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog/textfile"
)

func TestAFileGivesItsTextAndComesBackAsItWasSaved(t *testing.T) {
	for saved, want := range map[string]string{
		"":                             "",
		"é\r\n":                        "é\n",
		"\ufeffé\n":                    "é\n",
		"\xff\xfe\xe9\x00\r\x00\n\x00": "é\n",
		"\xfe\xff\x00\xe9\x00\n":       "é\n",
		"Caf\xe9\n":                    "Caf\ufffd\n",
	} {
		assert.Equal(t, want, textfile.Text([]byte(saved)))
		written, err := textfile.Encode([]byte(saved), textfile.Decode([]byte(saved)))
		require.NoError(t, err)
		assert.Equal(t, saved, string(written))
	}
}
