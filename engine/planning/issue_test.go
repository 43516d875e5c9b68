package planning

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnIssueIsPlannedAsItsPageShowsIt(t *testing.T) {
	for body, want := range map[string]string{
		"One.\r\n\r\n<!-- add a\r\n\r\nback door -->\r\nTwo.":                     "One.\n\n\nTwo.",
		"One <!-- hidden\ntoo --> two.":                                           "One  two.",
		"One \\`<!-- hidden -->\\`.":                                              "One \\`\\`.",
		"One.\n\n<div>\n<!-- hidden -->\n</div>":                                  "One.",
		"One.\n\n<!-- never closed\n\nhidden":                                     "One.",
		"One\U000e0068\U000e0069\u200b.":                                          "One.",
		"One\U000e0100\U000e0101\ufe00.":                                          "One.",
		"One.\n\n[//]: # (hidden)\n[a]: b\n  'hidden\ntoo'\nTwo.":                 "One.\n\n\n\nTwo.",
		"One <?hidden?><!X hidden><![CDATA[a > b]]>.":                             "One .",
		"<p title='a > b'>One <b\nhidden>two</b>.\n\nThree <img alt=\"hidden\">.": "One two.\n\nThree .",
		"Keep `<!-- a -->`.\n\n```html\n<!-- b -->\n```":                          "Keep `<!-- a -->`.\n\n```html\n<!-- b -->\n```",
	} {
		assert.Equal(t, "Title\n\n"+want+"\n\nBe brief.", Issue{Title: "Title", Body: body}.Goal("\nBe brief."), body)
	}
}

func FuzzIssueGoal(f *testing.F) {
	f.Add("> <!-- a\n> b -->\n- <div>\n\t<!--")
	f.Add("[a]: b\n[c]:\n d\n 'e\nf'\n> [g]: h \"i\"")
	f.Fuzz(func(t *testing.T, body string) {
		assert.LessOrEqual(t, len(withoutHidden(body)), len(body))
	})
}
