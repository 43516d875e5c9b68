package gh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"planlane/checks"

	"github.com/shurcooL/githubv4"
)

const (
	// updatesPerRequest keeps a request well within the ten seconds that GitHub gives one.
	updatesPerRequest = 20
	// annotationsPerUpdate is GitHub's limit. Later updates append.
	annotationsPerUpdate = 50
	// optionalAlias starts the alias of a mutation that GitHub may refuse.
	optionalAlias  = "optional"
	createCheckRun = "createCheckRun"
)

// Update is one change to what a pull request shows.
type Update struct {
	// Optional is set if GitHub's refusal of it is no error.
	Optional bool

	mutation string
	input    githubv4.Input
	// check is set for a check run, and annotated counts its annotations up to this update's last.
	check     *checks.Check
	annotated int
}

// CreatesCheck reports whether the update makes a new check run.
func (u Update) CreatesCheck() bool { return u.mutation == createCheckRun }

// PutComment replaces the text of the comment with this node id, or adds a comment if the id is empty.
func (p *Pull) PutComment(id, body string) Update {
	if id == "" {
		return Update{mutation: "addComment", input: githubv4.AddCommentInput{SubjectID: p.nodeID, Body: githubv4.String(body)}}
	}
	return Update{mutation: "updateIssueComment", input: githubv4.UpdateIssueCommentInput{ID: id, Body: githubv4.String(body)}}
}

// React puts a reaction, "+1" or "confused", on the comment with this node id. The comment may be gone by now.
func React(id, reaction string) Update {
	content := map[string]githubv4.ReactionContent{"+1": githubv4.ReactionContentThumbsUp, "confused": githubv4.ReactionContentConfused}[reaction]
	return Update{Optional: true, mutation: "addReaction", input: githubv4.AddReactionInput{SubjectID: id, Content: content}}
}

// PutCheck makes the check run with this node id show check, or a new one on the commit if the id is empty.
func (r *Repository) PutCheck(commit, id string, check *checks.Check) Update {
	update := r.updateCheck(id, check, 0)
	if id == "" {
		in := update.input.(githubv4.UpdateCheckRunInput)
		update.mutation = createCheckRun
		update.input = githubv4.CreateCheckRunInput{
			RepositoryID: in.RepositoryID, Name: *in.Name, HeadSha: githubv4.GitObjectID(commit),
			ExternalID: in.ExternalID, Status: in.Status, Conclusion: in.Conclusion, Output: in.Output, Actions: in.Actions,
		}
	}
	return update
}

// updateCheck holds the annotations that follow the first so many.
// The check's own external id goes with the last of them, so a run that was left half written is known as such.
func (r *Repository) updateCheck(id string, check *checks.Check, annotated int) Update {
	end := min(annotated+annotationsPerUpdate, len(check.Annotations))
	externalID := check.ExternalID()
	if end < len(check.Annotations) {
		externalID = check.PartialID()
	}
	in := githubv4.UpdateCheckRunInput{
		RepositoryID: r.nodeID, CheckRunID: id, Name: new(githubv4.String(check.Name)), ExternalID: new(githubv4.String(externalID)),
		Status: new(githubv4.RequestableCheckStatusStateInProgress),
		Output: &githubv4.CheckRunOutput{
			Title: githubv4.String(check.Title), Summary: githubv4.String(check.Summary), Annotations: inputList(check.Annotations[annotated:end], annotationInput),
		},
		Actions: inputList(check.Buttons, buttonInput),
	}
	if check.Conclusion != "" {
		in.Status = new(githubv4.RequestableCheckStatusStateCompleted)
		in.Conclusion = new(githubv4.CheckConclusionState(strings.ToUpper(check.Conclusion)))
	}
	return Update{mutation: "updateCheckRun", input: in, check: check, annotated: end}
}

func annotationInput(a checks.Annotation) githubv4.CheckAnnotationData {
	return githubv4.CheckAnnotationData{
		Path: githubv4.String(a.Path), Location: githubv4.CheckAnnotationRange{StartLine: githubv4.Int(a.Line), EndLine: githubv4.Int(a.Line)},
		AnnotationLevel: githubv4.CheckAnnotationLevel(strings.ToUpper(a.Level)), Title: new(githubv4.String(a.Title)), Message: githubv4.String(a.Message),
	}
}

func buttonInput(b checks.Button) githubv4.CheckRunAction {
	return githubv4.CheckRunAction{Label: githubv4.String(b.Label), Description: githubv4.String(b.Description), Identifier: githubv4.String(b.Verb)}
}

// inputList is nil for no items, which leaves the field out.
func inputList[T, Input any](items []T, convert func(T) Input) *[]Input {
	if len(items) == 0 {
		return nil
	}
	inputs := make([]Input, len(items))
	for i, item := range items {
		inputs[i] = convert(item)
	}
	return &inputs
}

// Show makes the updates in their order, many to a request, and returns the id of each check run that it created, by name.
// One that GitHub refuses does not hold back the others.
func (c *Client) Show(ctx context.Context, repo *Repository, updates []Update) (checkIDs map[string]int64, refusal error) {
	checkIDs = map[string]int64{}
	for len(updates) > 0 {
		batch := updates[:min(len(updates), updatesPerRequest)]
		runs, err := c.showBatch(ctx, batch)
		if fault, ok := errors.AsType[*graphQLError](err); err != nil && (!ok || len(fault.Path) == 0) {
			return checkIDs, err
		}
		refusal = cmp.Or(refusal, err)
		updates = slices.Clip(updates[len(batch):])
		for i, run := range runs {
			if run.ID == "" {
				continue
			}
			check := batch[i].check
			if batch[i].CreatesCheck() {
				checkIDs[check.Name] = run.DatabaseID
			}
			if batch[i].annotated < len(check.Annotations) {
				updates = append(updates, repo.updateCheck(run.ID, check, batch[i].annotated))
			}
		}
	}
	return checkIDs, refusal
}

type checkRunID struct {
	ID         string
	DatabaseID int64
}

// showBatch returns, for each update, the check run that it wrote, if any.
func (c *Client) showBatch(ctx context.Context, batch []Update) ([]checkRunID, error) {
	var declared, fields strings.Builder
	name := "WriteComments"
	inputs := variables{}
	aliases := make([]string, len(batch))
	for i, update := range batch {
		aliases[i] = fmt.Sprint("update", i)
		if update.Optional {
			aliases[i] = fmt.Sprint(optionalAlias, i)
		}
		selection := "clientMutationId"
		if update.check != nil {
			name = "WriteChecks"
			selection = "checkRun { id databaseId }"
		}
		inputs[aliases[i]] = update.input
		fmt.Fprintf(&declared, "$%s: %s! ", aliases[i], reflect.TypeOf(update.input).Name())
		fmt.Fprintf(&fields, "%s: %s(input: $%[1]s) { %[3]s } ", aliases[i], update.mutation, selection)
	}
	var replies map[string]struct{ CheckRun checkRunID }
	_, err := c.post(ctx, operation{name, fmt.Sprintf("mutation %s(%s) { %s}", name, &declared, &fields), inputs}, &replies)
	runs := make([]checkRunID, len(batch))
	for i, alias := range aliases {
		runs[i] = replies[alias].CheckRun
	}
	if err != nil {
		return runs, fmt.Errorf("writing checks and comments: %w", err)
	}
	return runs, nil
}
