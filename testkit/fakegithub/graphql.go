package fakegithub

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"sync"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// node is a GraphQL object. field returns a scalar, a node, a list of nodes, nil, or an error.
type node interface {
	typeName() string
	field(c *call, name string, args arguments) any
}

// record is an object whose fields take no arguments and are known at once.
type record struct {
	name   string
	fields fields
}

func (r record) typeName() string { return r.name }

func (r record) field(_ *call, name string, _ arguments) any {
	if value, known := r.fields[name]; known {
		return value
	}
	return errUnknownField
}

var (
	errUnknownField   = errors.New("unknown field")
	errForbiddenField = queryFault("FORBIDDEN", "Resource not accessible by integration")
)

// queryError is an entry of a reply's errors.
type queryError struct {
	Type    string `json:"type,omitempty"`
	Message string `json:"message"`
	Path    []any  `json:"path,omitempty"`
}

func (e queryError) Error() string { return e.Message }

func queryFault(kind, format string, args ...any) error {
	return queryError{Type: kind, Message: fmt.Sprintf(format, args...)}
}

// operation is a request to /graphql.
type operation struct {
	name       string
	variables  map[string]any
	document   *ast.QueryDocument
	definition *ast.OperationDefinition
	errors     []queryError
}

// documents holds parsed queries by their text, for all stand-ins.
var documents sync.Map

func parseOperation(body []byte) *operation {
	var request struct {
		OperationName, Query string
		Variables            map[string]any
	}
	op := &operation{}
	if json.Unmarshal(body, &request) != nil {
		return op
	}
	op.name, op.variables = request.OperationName, request.Variables
	if cached, ok := documents.Load(request.Query); ok {
		op.document = cached.(*ast.QueryDocument)
	} else if parsed, err := parser.ParseQuery(&ast.Source{Input: request.Query}); err != nil {
		return op
	} else if op.document = parsed; len(request.Variables) > 2 {
		// Queries that spell out their arguments are each used once.
		documents.Store(request.Query, parsed)
	}
	op.definition = op.document.Operations.ForName(op.name)
	return op
}

func (op *operation) isMutation() bool {
	return op.definition != nil && op.definition.Operation == ast.Mutation
}

func (c *call) graphQL() (any, error) {
	if c.who.login == "" {
		return nil, errAnonymous
	} else if c.query.definition == nil {
		return fields{"errors": []queryError{{Message: "The query cannot be parsed, or has no such operation."}}}, nil
	}
	c.write(c.status, contentTypeJSON, encode(func(out *encoder) {
		out.WriteString(`{"data":`)
		c.complete(out, root{}, c.query.definition.SelectionSet, make([]step, 0, 16))
		if len(c.query.errors) > 0 {
			out.key(1, "errors")
			out.value(c.query.errors)
		}
		out.WriteByte('}')
	}))
	return nil, nil
}

// step is a part of the path to a value: a field's alias, or else a place in a list.
type step struct {
	alias string
	index int
}

func (s step) value() any {
	if s.alias != "" {
		return s.alias
	}
	return s.index
}

// failedChild is an object that is null because one of its fields, which cannot be null, has failed.
type failedChild struct {
	field string
	err   error
}

// complete writes what a field returned.
func (c *call) complete(out *encoder, value any, selections ast.SelectionSet, path []step) {
	switch value := value.(type) {
	case node:
		c.completeObject(out, value, selections, path)
	case []node:
		out.list(len(value), func(i int) { c.complete(out, value[i], selections, append(path, step{index: i})) })
	case failedChild:
		c.addError(value.err, append(path, step{alias: value.field}))
		out.value(nil)
	case error:
		c.addError(value, path)
		out.value(nil)
	default:
		out.value(value)
	}
}

func (c *call) completeObject(out *encoder, n node, selections ast.SelectionSet, path []step) {
	out.WriteByte('{')
	for i, field := range c.collect(n.typeName(), selections, make([]*ast.Field, 0, 32), path) {
		out.key(i, field.Alias)
		if field.Name == "__typename" {
			out.value(n.typeName())
			continue
		}
		value := n.field(c, field.Name, arguments{field.Arguments, c.query.variables})
		c.complete(out, value, field.SelectionSet, append(path, step{alias: field.Alias}))
	}
	out.WriteByte('}')
}

func (c *call) addError(err error, path []step) {
	fault, known := errors.AsType[queryError](err)
	fault.Path = each(path, step.value)
	if !known {
		fault.Message = err.Error()
		c.reporter.Errorf("fakegithub: %s: %v: %v", c.query.name, fault.Path, err)
	}
	c.query.errors = append(c.query.errors, fault)
}

// collect appends the fields that the selections ask of an object of this type.
func (c *call) collect(typeName string, selections ast.SelectionSet, asked []*ast.Field, path []step) []*ast.Field {
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			include := s.Directives.ForName("include")
			if include == nil || (arguments{include.Arguments, c.query.variables}).value("if") == true {
				asked = addField(asked, s)
			}
		case *ast.InlineFragment:
			// Every type that Planlane asks this of implements the interface Node.
			if cmp.Or(s.TypeCondition, typeName) == typeName || s.TypeCondition == "Node" {
				asked = c.collect(typeName, s.SelectionSet, asked, path)
			}
		case *ast.FragmentSpread:
			if fragment := c.query.document.Fragments.ForName(s.Name); fragment == nil {
				c.addError(fmt.Errorf("no fragment %s", s.Name), path)
			} else if fragment.TypeCondition == typeName {
				asked = c.collect(typeName, fragment.SelectionSet, asked, path)
			}
		}
	}
	return asked
}

// addField merges a field that is asked twice, as GraphQL does.
func addField(asked []*ast.Field, field *ast.Field) []*ast.Field {
	i := slices.IndexFunc(asked, func(f *ast.Field) bool { return f.Alias == field.Alias })
	if i < 0 {
		return append(asked, field)
	}
	merged := *field
	merged.SelectionSet = slices.Concat(asked[i].SelectionSet, field.SelectionSet)
	asked[i] = &merged
	return asked
}

type arguments struct {
	given     ast.ArgumentList
	variables map[string]any
}

func (a arguments) value(name string) any {
	if argument := a.given.ForName(name); argument != nil {
		return must(argument.Value.Value(a.variables))
	}
	return nil
}

func (a arguments) text(name string) string {
	text, _ := a.value(name).(string)
	return text
}

func (a arguments) number(name string) int {
	switch number := a.value(name).(type) {
	case int64:
		return int(number)
	case float64:
		return int(number)
	}
	return 0
}

// admits reports whether a filter, of one value or a list, is absent or has the value.
func (a arguments) admits(name, value string) bool {
	given := a.value(name)
	list, _ := given.([]any)
	return given == nil || given == value || slices.Contains(list, any(value))
}

// input reads an input object.
func input[T any](a arguments) (T, error) {
	var value T
	err := json.Unmarshal(must(json.Marshal(a.value("input"))), &value)
	return value, err
}

// connect returns the page of a list that the arguments ask for.
func connect[T any](typeName string, items []T, args arguments, wrap func(T) node) any {
	return connectBy(typeName, items, args, wrap, func(i int) int { return i + 1 })
}

// connectBy is connect with cursors that hold an item's key, which must rise with its index.
func connectBy[T any](typeName string, items []T, args arguments, wrap func(T) node, key func(index int) int) any {
	first, last := args.number("first"), args.number("last")
	if first+last < 1 || first+last > 100 {
		return queryFault("EXCESSIVE_PAGINATION", "You must provide a `first` or `last` value of at most 100 on the %s.", typeName)
	}
	after, _ := strconv.Atoi(args.text("after"))
	start := sort.Search(len(items), func(i int) bool { return key(i) > after })
	filtered := len(items) - start
	start = min(start+args.number("skip"), len(items))
	end := min(start+first, len(items))
	if last > 0 {
		start, end = max(start, len(items)-last), len(items)
	}
	var cursor any
	if end > start {
		cursor = strconv.Itoa(key(end - 1))
	}
	return record{typeName, fields{
		"nodes": each(items[start:end], wrap), "totalCount": len(items), "filteredCount": filtered,
		"pageInfo": record{"PageInfo", fields{"hasNextPage": end < len(items), "endCursor": cursor}},
	}}
}

// permitted returns the value if the caller's token may read the scope.
func (c *call) permitted(scope string, value func() any) any {
	if c.authorize(c.who, reads(scope)) != nil {
		return errForbiddenField
	}
	return value()
}
