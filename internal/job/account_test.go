package job

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var accounts = map[string]account{
	"I added the parser.\n":                  {summary: "I added the parser."},
	`It reads {"name": "x"} now.`:            {summary: `It reads {"name": "x"} now.`},
	`Cut off: {"summary": "Do`:               {summary: `Cut off: {"summary": "Do`},
	`{"summary": "Done."}`:                   {summary: "Done."},
	`{"summary": "A."} or {"summary": "B."}`: {summary: "B."},
	"Notes.\r\n```json\r\n{\r\n \"summary\": \"Done.\", \"deviations\": [\"One.\", \"Two.\"]}\r\n```\r\nAnything else?":           {summary: "Done.", deviations: []string{"One.", "Two."}},
	`{"summary": "Done.", "deviations": null, "discoveries": "One.", "question": "None.", "blocker": false, "needs_files": [""]}`: {summary: "Done.", discoveries: []string{"One."}},
	"I stopped.\n```json\n{\"question\": \"Which?\"}\n```":                                                                        {summary: "I stopped.", question: "Which?"},
	`{"summary": "Done.", "discoveries": [{"question": "Why?"}]}`:                                                                 {summary: "Done.", discoveries: []string{`{"question": "Why?"}`}},
	`{"needs_files": "a.go", "blocker": "No API."}`:                                                                               {blocker: "No API.", needsFiles: []string{"a.go"}},
}

func TestAnAccountIsReadAsModelsWriteIt(t *testing.T) {
	for reply, want := range accounts {
		assert.Equal(t, want, readAccount(reply), reply)
	}
	assert.Equal(t, "Which?", readAccount(strings.Repeat(`{"summary": [`, 100_000)+`{"question": "Which?"}`).question)
}

func FuzzReadAccount(f *testing.F) {
	for reply := range accounts {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		said := readAccount(reply)
		require.LessOrEqual(t, max(len(said.deviations), len(said.discoveries)), maxNotes)
		require.NotContains(t, said.needsFiles, "")
	})
}
