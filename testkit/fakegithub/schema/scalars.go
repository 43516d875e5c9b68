package schema

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/vektah/gqlparser/v2/ast"
)

var objectID = regexp.MustCompile(`^[0-9a-f]{40}$`)

// isLeaf reports whether a JSON value is one of a GraphQL enum or scalar.
func isLeaf(definition *ast.Definition, value any) bool {
	switch value := value.(type) {
	case bool:
		return definition.Name == "Boolean"
	case json.Number:
		_, err := strconv.ParseInt(value.String(), 10, 32)
		return definition.Name == "Float" || definition.Name == "Int" && err == nil
	case string:
		if definition.Kind == ast.Enum {
			return definition.EnumValues.ForName(value) != nil
		}
		return isText(definition.Name, value)
	}
	return false
}

func isText(scalar, text string) bool {
	var err error
	switch scalar {
	case "Boolean", "Int", "Float":
		return false
	case "GitObjectID":
		return objectID.MatchString(text)
	case "BigInt":
		_, err = strconv.ParseInt(text, 10, 64)
	case "DateTime":
		_, err = time.Parse(time.RFC3339, text)
	case "URI":
		_, err = url.ParseRequestURI(text)
	case "Base64String":
		_, err = base64.StdEncoding.DecodeString(text)
	}
	return err == nil
}
