package activity_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"planlane/catalog"
	"planlane/internal/agent/activity"
)

func TestATranscriptShowsTheWorkAsTextWithOutputFolded(t *testing.T) {
	var transcript activity.Transcript
	for _, e := range []activity.Event{
		{Kind: activity.Began, Model: "opus", Text: "Lane 1: Greet <b>"},
		{Kind: activity.Said, Model: "opus", Text: "First @ada,\n# then this"},
		{Kind: activity.Called, Model: "opus", Tool: "Write", Text: "a.txt", Details: "content: ```\n"},
		{Kind: activity.Returned, Model: "opus", Text: "</details> sk-ant-api03-abcdefghij"},
		{Kind: activity.Spent, Model: "opus"},
		{Kind: activity.Said, Model: "sol", Text: "Fine."},
	} {
		transcript.Add(e)
	}
	assert.Equal(t, strings.ReplaceAll(`### Lane 1: Greet &lt;b&gt;

> First @ada,<br>\# then this

Write:

'''text
a.txt
'''

<details><summary>Arguments</summary>

''''text
content: '''
''''

</details>

<details><summary>Output</summary>

'''text
</details> [redacted]
'''

</details>

**'sol'**

> Fine.

`, "'", "`"), strings.ReplaceAll(transcript.Markdown(), "\u200b", ""))
}

func TestALongTranscriptKeepsItsStartAndItsEndWithinASummary(t *testing.T) {
	var transcript activity.Transcript
	for i := range 400 {
		transcript.Add(activity.Event{Kind: activity.Returned, Text: fmt.Sprintf("step %d.\n%s", i, strings.Repeat("é ", 1500))})
	}
	text := transcript.Markdown()
	assert.Less(t, len(text), 1_000_000)
	assert.Contains(t, text, "step 0.")
	assert.Contains(t, text, "step 399.")
	assert.Contains(t, text, fmt.Sprintf("Left out here for size: %d steps.", 400-strings.Count(text, "<summary>")))
}

func TestNoEscapeHidesAKeyInAScriptOrItsOutput(t *testing.T) {
	const nested = `{\"text\":\"line\\nsk-ant-api03-abcdefghij\"}`
	reply := activity.Reply{API: catalog.Responses}
	reply.Add([]byte(`{"output":[{"type":"custom_tool_call","name":"exec","input":"run(` + nested + `)"}]}`))
	assert.Equal(t, `exec: run({"text":"line [redacted]"})`, reply.Events()[0].Headline())
	results := activity.Results([]byte(`{"input":[{"output":"Output:\n` + nested + `"}]}`))
	assert.Equal(t, `Output: {"text":"line [redacted]"}`, results[0].Headline())
}

func TestAScriptIsShownAsWhatItRunsOrPatches(t *testing.T) {
	for script, want := range map[string]string{
		`text(await tools.exec_command({"cmd":"echo \"a\" \u003e b"}))`:                               `exec: echo "a" > b`,
		`await tools.exec_command({workdir: "a", cmd: "ls"}); await tools.exec_command({cmd: "pwd"})`: "exec: ls pwd",
		`await tools.apply_patch("*** Begin Patch\n*** Add File: a.txt\n+x\n*** End Patch")`:          "exec: Add File: a.txt",
	} {
		reply := activity.Reply{API: catalog.Responses}
		reply.Add(fmt.Appendf(nil, `{"output":[{"type":"custom_tool_call","name":"exec","input":%q}]}`, script))

		assert.Equal(t, want, reply.Events()[0].Headline())
		assert.Contains(t, reply.Events()[0].Details, "await tools.")
	}
}

func FuzzEvents(f *testing.F) {
	f.Add(`{"content":[{"name":"Bash","input":{"command":["a",{"b":"\u002d"}]}}],"messages":[{"role":"tool","content":"x"}]}`)
	f.Add(`[{"choices":[{"delta":{"tool_calls":[{"index":-1,"function":{"arguments":"{"}}]}}],"input":[{"output":[]}]}]`)
	f.Fuzz(func(t *testing.T, payload string) {
		events := activity.Results([]byte(payload))
		for _, api := range []catalog.API{catalog.Messages, catalog.Responses, catalog.Chat, catalog.GenerateContent} {
			reply := activity.Reply{API: api}
			reply.Add([]byte(payload))
			events = append(events, reply.Events()...)
		}
		for _, e := range events {
			assert.NotContains(t, e.Headline(), "\n")
		}
	})
}
