package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

// anywhere are the failures that GitHub documents once for all routes: bad
// credentials, missing permissions, rate limits, hidden resources and its own faults.
var anywhere = []int{
	http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusTooManyRequests,
	http.StatusInternalServerError, http.StatusBadGateway,
}

type rest struct {
	*openAPI
	routes []route
}

type route struct {
	*endpoint
	method, template string
	segments         []string
}

func newREST(source []byte) (*rest, error) {
	description, err := newOpenAPI(source)
	if err != nil {
		return nil, err
	}
	api := &rest{openAPI: description}
	api.correct()
	for template, methods := range api.Paths {
		for method, e := range methods {
			for i, p := range e.Parameters {
				if p.Ref != "" {
					e.Parameters[i] = api.Components.Parameters[path.Base(p.Ref)]
				}
			}
			api.routes = append(api.routes, route{e, strings.ToUpper(method), template, strings.Split(template, "/")})
		}
	}
	// The most specific route comes first: the longest, and then a word before a {parameter}.
	slices.SortFunc(api.routes, func(a, b route) int {
		if longer := len(b.segments) - len(a.segments); longer != 0 {
			return longer
		}
		return slices.Compare(a.segments, b.segments)
	})
	return api, nil
}

// correct mends faults of the published description.
func (api *rest) correct() {
	// An installation's account is a user or an enterprise. The description asks for both at once.
	schemas := api.Components.Schemas
	schemas["installation"] = bytes.Replace(schemas["installation"], []byte(`"allOf"`), []byte(`"anyOf"`), 1)
}

func (e *endpoint) parameter(in, name string) (parameter, bool) {
	i := slices.IndexFunc(e.Parameters, func(p parameter) bool { return p.In == in && p.Name == name })
	if i < 0 {
		return parameter{}, false
	}
	return e.Parameters[i], true
}

// match returns the route's path parameters, if these are the segments of its path.
func (r route) match(given []string) (url.Values, bool) {
	spare := len(given) - len(r.segments)
	// Most routes are ruled out here, before their parameters are read.
	lastIsWord := !strings.HasPrefix(r.segments[len(r.segments)-1], "{")
	if spare < 0 || lastIsWord && r.segments[len(r.segments)-1] != given[len(given)-1] {
		return nil, false
	}
	values := url.Values{}
	for _, segment := range r.segments {
		taken := 1
		if name, isParameter := strings.CutPrefix(strings.TrimSuffix(segment, "}"), "{"); isParameter {
			if p, _ := r.parameter("path", name); p.MultiSegment {
				taken, spare = 1+spare, 0
			}
			value, _ := url.PathUnescape(strings.Join(given[:taken], "/"))
			values.Set(name, value)
		} else if segment != given[0] {
			return nil, false
		}
		given = given[taken:]
	}
	return values, len(given) == 0
}

func (api *rest) checkRequest(method, path string, query url.Values, body []byte) (replyCheck, error) {
	segments := strings.Split(path, "/")
	for _, r := range api.routes {
		if r.method != method {
			continue
		}
		if inPath, ok := r.match(segments); ok {
			checkReply := func(response *http.Response, body []byte) error { return api.checkReply(r, response, body) }
			return checkReply, errors.Join(api.checkParameters(r, "path", inPath), api.checkParameters(r, "query", query), api.checkBody(r, body))
		}
	}
	return nil, errors.New("GitHub has no such route")
}

func (api *rest) checkParameters(r route, in string, given url.Values) error {
	for _, p := range r.Parameters {
		if p.In == in && p.Required && !given.Has(p.Name) {
			return fmt.Errorf("the %s parameter %s is missing", in, p.Name)
		}
	}
	for name := range given {
		p, known := r.parameter(in, name)
		if !known {
			return fmt.Errorf("%s has no %s parameter %s", r.template, in, name)
		}
		// A URL does not say whether 1 is a number or text.
		quoted, _ := json.Marshal(given.Get(name))
		if api.check(p.Schema, []byte(given.Get(name))) != nil {
			if err := api.check(p.Schema, quoted); err != nil {
				return fmt.Errorf("the %s parameter %s: %w", in, name, err)
			}
		}
	}
	return nil
}

func (api *rest) checkBody(r route, body []byte) error {
	content, takesBody := r.RequestBody.Content[jsonType]
	// ghinstallation writes null where it has no options to send, and GitHub takes that for no body.
	absent := len(body) == 0 || string(bytes.TrimSpace(body)) == "null"
	switch {
	case absent && r.RequestBody.Required:
		return errors.New("the body is missing")
	case absent:
		return nil
	case !takesBody:
		return fmt.Errorf("%s takes no body", r.template)
	}
	// GitHub ignores a field that it does not know, which would hide a misspelt one.
	var declared struct{ Properties map[string]json.RawMessage }
	var given map[string]json.RawMessage
	if json.Unmarshal(content.Schema, &declared) == nil && json.Unmarshal(body, &given) == nil && declared.Properties != nil {
		for name := range given {
			if declared.Properties[name] == nil {
				return fmt.Errorf("%s has no field %s", r.template, name)
			}
		}
	}
	return api.check(content.Schema, body)
}

func (api *rest) checkReply(r route, response *http.Response, body []byte) error {
	documented, ok := r.Responses[strconv.Itoa(response.StatusCode)]
	if documented.Ref != "" {
		documented = api.Components.Responses[path.Base(documented.Ref)]
	}
	isJSON := strings.HasPrefix(response.Header.Get("Content-Type"), jsonType)
	content, hasJSON := documented.Content[jsonType]
	switch {
	case hasJSON && isJSON:
		return api.check(content.Schema, body)
	case !ok && !slices.Contains(anywhere, response.StatusCode):
		return fmt.Errorf("%s %s is not documented to answer so: %s", r.method, r.template, body)
	case response.StatusCode >= http.StatusInternalServerError && !isJSON:
		return nil
	case response.StatusCode >= http.StatusBadRequest:
		return api.check(api.Components.Schemas["basic-error"], body)
	case hasJSON && !strings.Contains(response.Request.Header.Get("Accept"), ".raw"):
		return errors.New("the reply should be JSON")
	case !hasJSON && len(body) > 0:
		return errors.New("the reply should have no body")
	}
	return nil
}
