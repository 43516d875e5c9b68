package fakegithub

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// Fleet serves many stand-ins at one address, as installations of one App on different accounts.
// Each member believes that its owner is [Owner]; the fleet swaps that word in all that passes,
// so files and comments must not hold it. Member 0 answers for the App itself.
type Fleet struct {
	Members []*GitHub
}

// NewFleet returns so many installations, each with one repository.
func NewFleet(reporter Reporter, size int, options Options) *Fleet {
	f := &Fleet{}
	for range size {
		f.Members = append(f.Members, New(reporter, options))
	}
	return f
}

// Account is the login of the owner of a fleet's member.
func Account(member int) string { return fmt.Sprintf("org%04d", member) }

// Subscribe has subscriber called with every member's later events.
func (f *Fleet) Subscribe(subscriber func(member int, e Event)) {
	for member, g := range f.Members {
		g.Subscribe(func(e Event) {
			payload := e.Payload
			e.Delivery = fmt.Sprintf("%08d%s", member, e.Delivery[8:])
			e.Payload = sync.OnceValue(func() []byte {
				const installation = `"installation":{"id":%d,`
				return bytes.Replace(outward(member, payload()), fmt.Appendf(nil, installation, InstallationID), fmt.Appendf(nil, installation, InstallationID+member), 1)
			})
			subscriber(member, e)
		})
	}
}

// ServeHTTP serves the API. A token reaches only the member that it was made for.
func (f *Fleet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r = r.Clone(r.Context())
	member, mints := f.route(r)
	r.URL.Path, r.URL.RawPath = strings.ReplaceAll(r.URL.Path, Account(member), Owner), strings.ReplaceAll(r.URL.RawPath, Account(member), Owner)
	r.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte(Account(member)), []byte(Owner))))
	c, err := f.Members[member].serve(r)
	switch {
	case err != nil:
		panic(http.ErrAbortHandler)
	case mints:
		c.reply = bytes.Replace(c.reply, []byte(`"ghs_`), fmt.Appendf(nil, `"ghs_%d%s`, member, memberMark), 1)
	case c.r.Pattern == "GET /app/installations" && c.status == http.StatusOK:
		c.writeJSON(c.status, page(c, f.installations(c)))
	}
	send(w, c.status, c.header, outward(member, c.reply))
}

// memberMark follows the member's number in a token.
const memberMark = "_member_"

// route finds the member that a request is for, and takes the fleet's marks off it.
func (f *Fleet) route(r *http.Request) (member int, mints bool) {
	const tokens = "/app/installations/%d/access_tokens"
	var id int
	if _, err := fmt.Sscanf(r.URL.Path, tokens, &id); err == nil && id >= InstallationID && id < InstallationID+len(f.Members) {
		r.URL.Path = fmt.Sprintf(tokens, InstallationID)
		return id - InstallationID, true
	}
	marked, token, _ := strings.Cut(r.Header.Get("Authorization"), memberMark)
	scheme, number, _ := strings.Cut(marked, "ghs_")
	if member, err := strconv.Atoi(number); err == nil && member >= 0 && member < len(f.Members) {
		r.Header.Set("Authorization", scheme+"ghs_"+token)
		return member, false
	}
	return 0, false
}

func (f *Fleet) installations(c *call) []fields {
	defer c.lock()()
	all := make([]fields, len(f.Members))
	for member := range all {
		all[member] = c.installationJSON().with(fields{"id": InstallationID + member})
		all[member]["account"] = c.userJSON(Owner).with(fields{"login": Account(member)})
	}
	return all
}

func outward(member int, data []byte) []byte {
	return bytes.ReplaceAll(data, []byte(Owner), []byte(Account(member)))
}
