package jail

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// addCredential signs a request to the registry. It asks for the reply whole and uncompressed, so that it can be searched for the token.
func (g Registry) addCredential(request *http.Request) {
	if g.Username != "" {
		request.SetBasicAuth(g.Username, g.Token)
	} else {
		request.Header.Set("Authorization", "Bearer "+g.Token)
	}
	request.Header.Set("Accept-Encoding", "identity")
	request.Header.Del("Range")
}

// withholdCredential takes out of the registry's reply a session that stands for the token, and an error's text, which may quote it.
// Any other reply is cut off before the token: Artifactory, for one, has a page that prints it as an .npmrc.
func (g Registry) withholdCredential(reply *http.Response) {
	reply.Header.Del("Set-Cookie")
	if reply.StatusCode >= http.StatusBadRequest {
		_ = reply.Body.Close()
		reply.Header = http.Header{"Retry-After": reply.Header.Values("Retry-After")}
		reply.Body = http.NoBody
		reply.ContentLength = 0
		return
	}
	secrets := spellings(g.Token)
	for name, values := range reply.Header {
		// A redirect may carry the token on, in its query.
		text := []byte(strings.Join(values, " "))
		if slices.ContainsFunc(secrets, func(secret []byte) bool { return bytes.Contains(text, secret) }) {
			reply.Header.Del(name)
		}
	}
	// No spelling is more than three times as long as the token.
	margin := 3 * len(g.Token)
	reply.Body = &guardedBody{Closer: reply.Body, ahead: bufio.NewReaderSize(reply.Body, guardedChunk+margin), margin: margin, secrets: secrets}
}

// spellings returns the token, as it is and as a URL has it, and what base64 makes of it wherever it starts in a longer text.
func spellings(token string) [][]byte {
	all := [][]byte{[]byte(token), []byte(url.QueryEscape(token))}
	for skip := 0; skip < 3 && skip+3 <= len(token); skip++ {
		rest := token[skip:]
		wholeGroups := rest[:len(rest)/3*3]
		all = append(all, base64.StdEncoding.AppendEncode(nil, []byte(wholeGroups)))
	}
	return all
}

const guardedChunk = 32 << 10

var errHoldsToken = errors.New("the registry's reply holds its token")

// guardedBody looks a margin past what it hands on, so that it fails before the first byte of a secret.
type guardedBody struct {
	io.Closer
	ahead   *bufio.Reader
	margin  int
	secrets [][]byte
}

func (b *guardedBody) Read(p []byte) (int, error) {
	p = p[:min(len(p), guardedChunk)]
	coming, err := b.ahead.Peek(len(p) + b.margin)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	for _, secret := range b.secrets {
		if bytes.Contains(coming, secret) {
			return 0, errHoldsToken
		}
	}
	return b.ahead.Read(p)
}
