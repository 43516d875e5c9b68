package gateway

import (
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"planlane/catalog"
)

// vertexVersion is the version of the Messages API that Vertex serves.
const vertexVersion = "vertex-2023-10-16"

// forVertex rewrites a request to a maker's own API as the makers' SDKs do for Vertex, whose base URL
// ends in a project's location. No harness runs in a Vertex mode, which would look for Google's credentials.
func forVertex(opts Options, r route, body []byte) (address string, _ []byte, err error) {
	publishers := strings.TrimRight(opts.BaseURL, "/") + "/publishers/"
	switch r.api {
	case catalog.GenerateContent:
		// Google's SDK asks this version, which has the fields that the Gemini API's clients send.
		publishers = strings.Replace(publishers, "/v1/projects/", "/v1beta1/projects/", 1)
		r.path = strings.TrimPrefix(r.path, r.version)
		return r.url(publishers + "google"), body, nil
	case catalog.Messages:
	default:
		return r.url(opts.BaseURL), body, nil
	}

	models := publishers + "anthropic/models/"
	if body, err = sjson.SetBytes(body, "anthropic_version", vertexVersion); err != nil {
		return "", nil, err
	}
	if r.free {
		return models + "count-tokens:rawPredict", body, nil
	}
	method := ":rawPredict"
	if gjson.GetBytes(body, "stream").Bool() {
		method = ":streamRawPredict"
	}
	body, err = sjson.DeleteBytes(body, "model")
	return models + opts.Model.ID + method, body, err
}
