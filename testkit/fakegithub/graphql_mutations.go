package fakegithub

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// mutation is a field of Mutation, with the scope that it writes.
type mutation struct {
	scope  string
	mutate func(*call, arguments) any
}

func mutationNamed(name string) (mutation, bool) {
	found, known := map[string]mutation{
		"createCommitOnBranch": {"contents", (*call).createCommitOnBranch},
		"updateRefs":           {"contents", (*call).updateRefs},
		"createCheckRun":       {"checks", (*call).createCheckRun},
		"updateCheckRun":       {"checks", (*call).updateCheckRun},
		"addComment":           {"pull_requests", (*call).addCommentByID},
		"addReaction":          {"pull_requests", (*call).addReaction},
		"updateIssueComment":   {"pull_requests", (*call).updateIssueComment},
	}[name]
	return found, known
}

// payload is a mutation's reply, or REST's refusal as GraphQL gives it.
func payload(typeName string, err error, reply fields) any {
	refusal, refused := errors.AsType[*apiError](err)
	switch {
	case err == nil:
		return record{typeName, reply.with(fields{"clientMutationId": nil})}
	case !refused:
		return err
	}
	kind := map[int]string{http.StatusForbidden: "FORBIDDEN", http.StatusNotFound: "NOT_FOUND"}[refusal.status]
	return queryFault(cmp.Or(kind, "UNPROCESSABLE"), "%v", refusal)
}

// numberIn undoes nodeID. It is zero for the id of another kind of thing.
func numberIn(kind, id string) int64 {
	number, _ := strconv.ParseInt(strings.TrimPrefix(id, kind+"_"), 10, 64)
	return number
}

// checkInput is the input of both mutations of a check run.
type checkInput struct {
	RepositoryID, CheckRunID, HeadSHA                string
	Name, Status, Conclusion, ExternalID, DetailsURL string
	Actions                                          []Action
	Output                                           *struct {
		Title, Summary, Text string
		Annotations          []struct {
			Path, AnnotationLevel, Title, Message string
			Location                              struct{ StartLine, EndLine int }
		}
	}
}

// body returns the same request as REST would have it.
func (in checkInput) body() (checkBody, error) {
	body := checkBody{
		Name: in.Name, Status: strings.ToLower(in.Status), Conclusion: strings.ToLower(in.Conclusion),
		HeadSHA: in.HeadSHA, ExternalID: in.ExternalID, DetailsURL: in.DetailsURL, Actions: in.Actions,
	}
	if output := in.Output; output != nil {
		body.Output = &checkOutput{Title: output.Title, Summary: output.Summary, Text: output.Text}
		for _, a := range output.Annotations {
			annotation := Annotation{a.Path, a.Location.StartLine, a.Location.EndLine, strings.ToLower(a.AnnotationLevel), a.Title, a.Message}
			body.Output.Annotations = append(body.Output.Annotations, annotation)
		}
	}
	if in.RepositoryID != nodeID("R", RepoID) {
		return body, errNotFound
	}
	return body, body.validate()
}

func (c *call) createCheckRun(args arguments) any {
	return c.putCheckRun("CreateCheckRunPayload", args, func(_ checkInput, body checkBody) (*Check, error) { return c.newCheck(body) })
}

func (c *call) updateCheckRun(args arguments) any {
	return c.putCheckRun("UpdateCheckRunPayload", args, func(in checkInput, _ checkBody) (*Check, error) {
		run, err := lookUp(c.checks, numberIn("CR", in.CheckRunID))
		if err != nil {
			return nil, err
		}
		return run, c.mayUpdate(run)
	})
}

func (c *call) putCheckRun(typeName string, args arguments, find func(checkInput, checkBody) (*Check, error)) any {
	in, err := input[checkInput](args)
	body, refusal := in.body()
	if err = cmp.Or(err, refusal); err != nil {
		return payload(typeName, err, nil)
	}
	run, err := find(in, body)
	if err != nil {
		return payload(typeName, err, nil)
	}
	c.applyCheck(run, body)
	return payload(typeName, nil, fields{"checkRun": record{"CheckRun", fields{"id": nodeID("CR", run.ID), "databaseId": run.ID}}})
}

func (c *call) addCommentByID(args arguments) any {
	in, err := input[struct{ SubjectID, Body string }](args)
	pr, missing := c.pull(1 + slices.IndexFunc(c.pulls, func(pr *pull) bool { return nodeID("PR", pr.id) == in.SubjectID }))
	if err = cmp.Or(err, missing); err == nil {
		_, err = c.addComment(c.who.login, pr, in.Body)
	}
	return payload("AddCommentPayload", err, fields{})
}

func (c *call) updateIssueComment(args arguments) any {
	in, err := input[struct{ ID, Body string }](args)
	comment, missing := lookUp(c.comments, numberIn("IC", in.ID))
	if err = cmp.Or(err, missing); err == nil {
		err = c.editComment(c.who.login, comment, in.Body)
	}
	return payload("UpdateIssueCommentPayload", err, fields{})
}

func (c *call) addReaction(args arguments) any {
	in, err := input[struct{ SubjectID, Content string }](args)
	comment, missing := lookUp(c.comments, numberIn("IC", in.SubjectID))
	content := cmp.Or(map[string]string{"THUMBS_UP": "+1", "THUMBS_DOWN": "-1"}[in.Content], strings.ToLower(in.Content))
	if err = cmp.Or(err, missing); err == nil && comment.reactionIndex(c.who.login, content) < 0 {
		comment.Reactions = append(slices.Clip(comment.Reactions), Reaction{c.nextID(), c.who.login, content, c.now()})
	}
	return payload("AddReactionPayload", err, fields{})
}
