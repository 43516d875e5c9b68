package command_test

import (
	"strings"
	"testing"

	"planlane/engine/command"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestCommentsThatCommand(t *testing.T) {
	approve := command.Command{Verb: command.Approve}
	for body, want := range map[string][]command.Command{
		"/planlane approve":                                           {approve},
		"\ufeff/PlanLane Approve \t\r\n":                              {approve},
		"\u00a0/planlane\u00a0approve":                                {approve},
		"Read it twice.\n   /planlane approve":                        {approve},
		"> is this safe?\n\n/planlane approve":                        {approve},
		"<!-- template -->\n/planlane approve":                        {approve},
		"/planlane approve\n--\nSent from a phone":                    {approve},
		"/planlane approve\n\nOn Monday, a bot wrote:\n/planlane run": {approve},
		"/planlane approve `ABCDEF1`":                                 {{Verb: command.Approve, Target: "abcdef1"}},
		"/planlane approve\n/planlane run":                            {approve, {Verb: command.Run}},
		"/planlane":                                                   {{Verb: command.Help}},
		"/planlane stop right now!":                                   {{Verb: command.Stop, Reason: "right now!"}},
		"/planlane use \"./docs/My Plan.md\"":                         {{Verb: command.Use, Target: "docs/My Plan.md"}},
		"/planlane waive `f-12ab` we  accept *this*":                  {{Verb: command.Waive, Target: "f-12ab", Reason: "we accept *this*"}},
		"/planlane dismiss done by hand":                              {{Verb: command.Dismiss, Reason: "done by hand"}},
		"/planlane run 1, T-2 `a b`":                                  {{Verb: command.Run, Names: []string{"1", "T-2", "a b"}}},
		"/planlane retry 2":                                           {{Verb: command.Retry, Target: "2"}},
		"/planlane Retry `2`: round \"half\" up, always":              {{Verb: command.Retry, Target: "2", Reason: `round "half" up, always`}},
		"/planlane skip \"set up\" not needed":                        {{Verb: command.Skip, Target: "set up", Reason: "not needed"}},
		"/planlane allow 2 src/ \"a, b.txt\"":                         {{Verb: command.Allow, Target: "2", Names: []string{"src/", "a, b.txt"}}},
	} {
		assert.Equal(t, want, command.ParseComment(body), body)
	}
}

func TestCommentsThatOnlyMentionACommand(t *testing.T) {
	for _, body := range []string{
		"> /planlane approve", "> they said\n/planlane approve", "- /planlane approve", "- a list\n  /planlane approve", "# /planlane approve",
		"```\n/planlane approve\n```", "~~~\n/planlane approve", "````\n```\n/planlane approve\n```\n````", "`a span\n/planlane approve\nends`",
		"`\n/planlane approve\n`", "    /planlane approve", "\t/planlane approve", "Type this:\n    /planlane approve",
		"<!--\n/planlane approve\n-->", "<!--\n\n/planlane approve\n\n-->", "text <!--\n/planlane approve\n-->",
		"<blockquote>\n\n/planlane approve\n\n</blockquote>", "<pre>\n\n/planlane approve\n</pre>", "see <code>\n/planlane approve\n</code>",
		"On Mon, 4 Jan 2027, planlane[bot]\r\n<bot@example.com> wrote:\r\n\r\n/planlane approve", "-----Original Message-----\n\n/planlane approve",
		"From: planlane <bot@example.com>\n\n/planlane approve", "Do not /planlane approve", "/planlanes approve", "/planlane/approve", "\\/planlane approve",
	} {
		assert.Empty(t, command.ParseComment(body), body)
	}
}

func TestAMistakeGetsAHint(t *testing.T) {
	for body, hint := range map[string]string{
		"/planlane aprove":                                  `Did you mean "/planlane approve"?`,
		"/planlane approve!":                                `Did you mean "/planlane approve"?`,
		"/planlane deploy":                                  "The commands are approve, revoke",
		"/planlane approve if the tests pass":               `"/planlane approve [SHA]"`,
		"/planlane approve abc":                             `"/planlane approve [SHA]"`,
		"/planlane dismiss REASON":                          "in place of the word",
		"/planlane allow 2":                                 `"/planlane allow LANE PATH…"`,
		"/planlane done 2":                                  `"/planlane done LANE REASON"`,
		"/planlane run ,":                                   `"/planlane run [LANE…]"`,
		"/planlane retry 2 ANSWER":                          "your answer in place",
		"/planlane wave 2":                                  `"/planlane wave"`,
		"/planlane waive f-12ab":                            `"/planlane waive FINDING REASON"`,
		strings.Repeat("/planlane help\n", 11):              "ten commands",
		"/planlane dismiss " + strings.Repeat("x", 1000):    "1,000 bytes",
		"/planlane run\n\n" + strings.Repeat("log\n", 4000): "8 KiB",
	} {
		commands := command.ParseComment(body)
		require.Len(t, commands, 1, body)
		assert.Contains(t, commands[0].Problem, hint)
	}
}

func TestLabelsAndButtons(t *testing.T) {
	given, ok := command.ParseLabel("Planlane:Run")
	assert.True(t, ok)
	assert.Equal(t, command.Run, given.Verb)
	for _, label := range []string{"run", "planlane:dismiss", "planlane"} {
		_, ok := command.ParseLabel(label)
		assert.False(t, ok, label)
	}
	for identifier, want := range map[string]bool{"approve": true, "wave": true, "dismiss": false, "": false} {
		_, ok := command.ParseButton(identifier)
		assert.Equal(t, want, ok, identifier)
	}
}

func quoted(body string) string {
	return "> " + strings.NewReplacer("\r\n", "\n> ", "\n", "\n> ", "\r", "\n> ").Replace(body)
}

func TestNothingInAQuoteCommands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"/planlane approve", "\n", "\r\n", "```", "<!--", "-->", " ", "text", ">", "`"})).Draw(t, "pieces")
		assert.Empty(t, command.ParseComment(quoted(strings.Join(pieces, ""))))
	})
}

func TestQuotedNamesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`[a-zé0-9./-]+([ ,][a-z0-9./-]+)?`), 1, 4).Filter(func(names []string) bool {
			return len(strings.Join(names, "")) < 500
		}).Draw(t, "names")
		assert.Equal(t, []command.Command{{Verb: command.Run, Names: names}}, command.ParseComment(command.Run.With(command.Quote(names...))))
	})
}

func FuzzParseComment(f *testing.F) {
	f.Add("Fine.\n/planlane approve abcdef1\n```\n/planlane run\n```\n<!-- x -->")
	f.Fuzz(func(t *testing.T, body string) {
		commands := command.ParseComment(body)
		require.LessOrEqual(t, len(commands), command.MaxPerComment)
		for _, c := range commands {
			_, known := c.Verb.Spec()
			require.True(t, known || c.Problem != "")
		}
		require.Empty(t, command.ParseComment(quoted(body)))
	})
}

func BenchmarkParseHostileComment(b *testing.B) {
	for name, piece := range map[string]string{"quotes": ">", "lists": "- ", "spans": "`` `", "tags": "<a "} {
		body := "/planlane approve\n\n" + strings.Repeat(piece, 256<<10/len(piece))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				command.ParseComment(body)
			}
		})
	}
}
