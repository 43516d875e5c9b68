package sandbox_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

func TestACommentOnALineAndAFailingCheckBecomeOneVerifiedFix(t *testing.T) {
	if os.Getenv("PLANLANE_SANDBOX_FIX") == "" {
		t.Skip("it is slow; .ci/fix runs it")
	}
	t.Parallel()
	for _, host := range []string{"app", "action"} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			c := serve(t, "--host", host, "--latency", "20ms")
			head := c.open(task("1", "Create: `greetings/it.txt`", "sh test.sh it"))
			c.comment("maintainer", "/planlane approve "+head+`\n/planlane run`)
			c.awaitComment("Every lane is done and verified")
			c.post("writer", "~/pulls/1/reviews", `{"event": "COMMENT", "comments": [{"path": "greetings/it.txt", "line": 1, "body": "Add a second greeting."}]}`)
			c.post("admin", "~/statuses/topic", `{"context": "spelling", "state": "failure", "description": "greetings/it.txt is not Italian"}`)

			c.comment("maintainer", "/planlane fix")

			c.await("~/pulls/1/comments", "The scripted model has dealt with thread 1.")
			c.await("~/commits/topic/statuses", "Every lane is done and verified")
			c.git("pull", "--ff-only", "origin", "topic")
			fix := c.git("log", "--format=%H", "--grep", "Requested fixes")
			assert.Len(t, fix, 40, "one commit")
			assert.Equal(t, "scripted edit\nscripted edit", c.git("show", fix+":greetings/it.txt"))
			answers := gjson.GetBytes(c.get("~/pulls/1/comments"), "#(in_reply_to_id)#.body").Array()
			if assert.Len(t, answers, 1) {
				assert.Contains(t, answers[0].Str, "The fix is verified, and landed as "+fix)
			}
			assert.Contains(t, string(c.get("~/issues/1/comments")), "1 failing check (`spelling`)")
		})
	}
}
