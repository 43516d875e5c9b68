package schema

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

type graphQL struct {
	*ast.Schema
	// valid holds the documents that have passed, by their text.
	valid sync.Map
	// passed holds each exchange whose reply fits. Scenarios repeat most of their traffic.
	passed sync.Map
}

type exchange struct {
	operation *ast.OperationDefinition
	reply     [sha256.Size]byte
}

func newGraphQL(source []byte) (*graphQL, error) {
	schema, err := gqlparser.LoadSchema(&ast.Source{Name: "schema.graphql", Input: string(source)})
	return &graphQL{Schema: schema}, err
}

func (api *graphQL) parse(text string) (*ast.QueryDocument, error) {
	if document, ok := api.valid.Load(text); ok {
		return document.(*ast.QueryDocument), nil
	}
	document, problems := gqlparser.LoadQueryWithRules(api.Schema, text, nil)
	if len(problems) > 0 {
		return nil, problems
	}
	api.valid.Store(text, document)
	return document, nil
}

func decode(body []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func (api *graphQL) checkRequest(body []byte) (replyCheck, error) {
	var request struct {
		Query, OperationName string
		Variables            map[string]any
	}
	if err := decode(body, &request); err != nil {
		return nil, err
	}
	document, err := api.parse(request.Query)
	if err != nil {
		return nil, err
	}
	operation := document.Operations.ForName(request.OperationName)
	if operation == nil {
		return nil, fmt.Errorf("the document has no operation %q", request.OperationName)
	}
	declared := make(ast.FieldList, len(operation.VariableDefinitions))
	for i, variable := range operation.VariableDefinitions {
		declared[i] = &ast.FieldDefinition{Name: variable.Variable, Type: variable.Type, DefaultValue: variable.DefaultValue}
	}
	checkReply := func(response *http.Response, body []byte) error {
		if response.StatusCode != http.StatusOK {
			if !slices.Contains(anywhere, response.StatusCode) {
				return errors.New("GraphQL reports its own errors with status 200")
			}
			return nil
		}
		key := exchange{operation, sha256.Sum256(body)}
		if _, seen := api.passed.Load(key); seen {
			return nil
		}
		err := api.checkReply(operation, body)
		if err == nil {
			api.passed.Store(key, true)
		}
		return err
	}
	return checkReply, api.checkInputs(operation.Name+" variables", declared, request.Variables)
}

func (api *graphQL) checkInputs(place string, declared ast.FieldList, given map[string]any) error {
	for name := range given {
		if declared.ForName(name) == nil {
			return fmt.Errorf("%s.%s is not declared", place, name)
		}
	}
	for _, field := range declared {
		if value, isGiven := given[field.Name]; isGiven || field.DefaultValue == nil {
			if err := api.checkValue(place+"."+field.Name, field.Type, nil, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (api *graphQL) checkReply(operation *ast.OperationDefinition, body []byte) error {
	var reply struct {
		Data   map[string]any
		Errors []struct{ Message string }
	}
	if err := decode(body, &reply); err != nil {
		return err
	}
	for _, problem := range reply.Errors {
		if problem.Message == "" {
			return errors.New("an error has no message")
		}
	}
	if reply.Data == nil && len(reply.Errors) > 0 {
		return nil
	}
	root := api.Query
	if operation.Operation == ast.Mutation {
		root = api.Mutation
	}
	return api.checkObject(operation.Name, root, operation.SelectionSet, reply.Data)
}

// checkValue checks a variable, or a part of a reply with its selections.
func (api *graphQL) checkValue(place string, t *ast.Type, selections ast.SelectionSet, value any) error {
	list, isList := value.([]any)
	object, isObject := value.(map[string]any)
	definition := api.Types[t.Name()]
	switch {
	case value == nil && !t.NonNull:
		return nil
	case t.Elem != nil && isList:
		for i, item := range list {
			if err := api.checkValue(fmt.Sprintf("%s[%d]", place, i), t.Elem, selections, item); err != nil {
				return err
			}
		}
		return nil
	case t.Elem != nil:
	case isObject && definition.Kind == ast.InputObject:
		return api.checkInputs(place, definition.Fields, object)
	case isObject && definition.IsCompositeType():
		return api.checkObject(place, definition, selections, object)
	case definition.IsLeafType() && isLeaf(definition, value):
		return nil
	}
	return fmt.Errorf("%s: %v is not a %s", place, value, t)
}

// checkObject passes an object of an interface or a union if it fits any of its types.
func (api *graphQL) checkObject(place string, definition *ast.Definition, selections ast.SelectionSet, object map[string]any) error {
	var problems []error
	for _, candidate := range api.GetPossibleTypes(definition) {
		err := api.checkFields(place, candidate, selections, object)
		if err == nil {
			return nil
		} else if named, ok := object["__typename"]; !ok || named == candidate.Name {
			problems = append(problems, err)
		}
	}
	return fmt.Errorf("%s is no %s:\n%w", place, definition.Name, errors.Join(problems...))
}

func (api *graphQL) checkFields(place string, definition *ast.Definition, selections ast.SelectionSet, object map[string]any) error {
	asked := map[string][]*ast.Field{}
	api.collect(definition, selections, asked)
	for key := range object {
		if asked[key] == nil {
			return fmt.Errorf("%s.%s was not asked of a %s", place, key, definition.Name)
		}
	}
	for key, fields := range asked {
		value, present := object[key]
		if !present && fields[0].Directives.ForName("include") != nil {
			continue
		}
		if !present || fields[0].Name == "__typename" && value != definition.Name {
			return fmt.Errorf("%s.%s is missing or wrong", place, key)
		}
		if id, ok := value.(json.Number); ok && definition.Name == "CheckRun" && fields[0].Name == "databaseId" && isText("BigInt", id.String()) {
			// A fault of the schema: these ids have outgrown Int's 32 bits, and GitHub sends them all the same.
			continue
		}
		var merged ast.SelectionSet
		for _, field := range fields {
			merged = append(merged, field.SelectionSet...)
		}
		if err := api.checkValue(place+"."+key, fields[0].Definition.Type, merged, value); err != nil {
			return err
		}
	}
	return nil
}

// collect gathers the fields that the selections ask of an object of one type, by their key in the reply.
func (api *graphQL) collect(definition *ast.Definition, selections ast.SelectionSet, into map[string][]*ast.Field) {
	fragment := func(condition string, selections ast.SelectionSet) {
		if condition == "" || slices.Contains(api.PossibleTypes[condition], definition) {
			api.collect(definition, selections, into)
		}
	}
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			into[s.Alias] = append(into[s.Alias], s)
		case *ast.InlineFragment:
			fragment(s.TypeCondition, s.SelectionSet)
		case *ast.FragmentSpread:
			fragment(s.Definition.TypeCondition, s.Definition.SelectionSet)
		}
	}
}
