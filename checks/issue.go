package checks

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"planlane/engine/command"
	"planlane/engine/escape"
)

// This file words what Planlane says on an issue, and the pull request that it opens for one.

// OutsidersEvent stands for every command on an issue by people with no write access, so that they get one reply in all.
const OutsidersEvent = "outsiders"

// IssueRefusal answers a comment on an issue that opens no pull request. why is plain text.
func IssueRefusal(actor, why, event string) string {
	return fmt.Sprintf("@%s, your command was refused. %s\n\n%s", actor, escape.Markdown(escape.ModelText(why)), ReplyMarker(event))
}

// IssueAnswer links the pull request in which a command on an issue is carried out. No other pull request may carry it out.
func IssueAnswer(event command.Event, pull int) string {
	return fmt.Sprintf("@%s, the plan will be in #%d. It needs a review and an approval there before anything runs.\n\n<!-- planned in %[2]d -->\n%s",
		event.Actor, pull, ReplyMarker(event.ID))
}

var answeredIn = regexp.MustCompile(`<!-- planned in (\d+) -->\n<!-- reply to \S+ -->$`)

// PullInAnswer returns the pull request that an IssueAnswer links. It is zero for any other comment.
func PullInAnswer(body string) int {
	match := answeredIn.FindStringSubmatch(body)
	if match == nil {
		return 0
	}
	pull, _ := strconv.Atoi(match[1])
	return pull
}

// A title can become a commit's subject, which can mention people, close issues and skip CI.
// A space takes each mark's place, as with nothing there its neighbours could join into another.
var (
	activeInTitle = regexp.MustCompile(`(?i)[@#]|://|(gh)-(\d)`)
	roundBrackets = strings.NewReplacer("[", "(", "]", ")")
)

// IssuePull returns the title and the description of the pull request for an issue. The description holds none of the issue's text.
func IssuePull(issue int, issueTitle, asker string) (title, description string) {
	const maxPullTitle = 200
	words := strings.Fields(activeInTitle.ReplaceAllString(roundBrackets.Replace(issueTitle), "$1 $2"))
	title = cmp.Or(escape.Label(strings.Join(words, " "), maxPullTitle), fmt.Sprint("Issue ", issue))
	description = fmt.Sprintf("Closes #%d.\n\nPlanlane opened this for @%s, who counts as its author when it comes to approval. Its comment below always has the next step.", issue, asker)
	return title, description
}
