package gateway

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

var errTooLarge = fmt.Errorf("one piece of it is larger than %d MiB", maxBodyBytes>>20)

// pieces cuts a reply into the units that can be read on their own.
type pieces struct {
	body     *bufio.Reader
	streamed bool
	// next returns a piece's bytes and the JSON inside them, then io.EOF.
	next func() (raw, payload []byte, err error)
}

func newPieces(header http.Header, body io.Reader) *pieces {
	p := &pieces{body: bufio.NewReader(body), streamed: true}
	switch contentType := strings.ToLower(header.Get("Content-Type")); {
	case strings.HasPrefix(contentType, "text/event-stream"):
		p.next = p.event
	case strings.HasPrefix(contentType, "application/vnd.amazon.eventstream"):
		p.next = p.frame
	default:
		p.next = p.whole
		p.streamed = false
	}
	return p
}

// idle reports whether the next piece may have to be waited for.
func (p *pieces) idle() bool {
	waiting, _ := p.body.Peek(p.body.Buffered())
	return !bytes.Contains(waiting, []byte("\n\n"))
}

func (p *pieces) whole() (raw, payload []byte, err error) {
	raw, err = io.ReadAll(io.LimitReader(p.body, maxBodyBytes+1))
	switch {
	case err != nil:
	case len(raw) == 0:
		err = io.EOF
	case len(raw) > maxBodyBytes:
		err = errTooLarge
	}
	return raw, raw, err
}

// event reads one server-sent event, up to its blank line.
func (p *pieces) event() (raw, payload []byte, err error) {
	for start := 0; ; {
		part, err := p.body.ReadSlice('\n')
		raw = append(raw, part...)
		switch {
		case len(raw) > maxBodyBytes:
			return nil, nil, errTooLarge
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF) && len(raw) > 0:
			// The last event may lack its blank line. The next read is empty, and ends it.
		case err != nil:
			return nil, nil, err
		}
		line := bytes.TrimRight(raw[start:], "\r\n")
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			payload = append(payload, data...)
		}
		start = len(raw)
		if len(line) == 0 {
			return raw, payload, nil
		}
	}
}

// frame reads one message of an AWS event stream: two lengths and a checksum,
// headers, the payload, and another checksum. The harness verifies the checksums.
func (p *pieces) frame() (raw, payload []byte, err error) {
	const prelude, checksum = 12, 4
	raw = make([]byte, prelude)
	if _, err := io.ReadFull(p.body, raw); err != nil {
		return nil, nil, err
	}
	total := int64(binary.BigEndian.Uint32(raw))
	headers := int64(binary.BigEndian.Uint32(raw[4:]))
	if total > maxBodyBytes || total < prelude+headers+checksum {
		return nil, nil, errors.New("it is not an AWS event stream")
	}
	raw = append(raw, make([]byte, total-prelude)...)
	if _, err := io.ReadFull(p.body, raw[prelude:]); err != nil {
		return nil, nil, io.ErrUnexpectedEOF
	}
	payload = raw[prelude+headers : total-checksum]
	if bytes.Contains(raw[prelude:prelude+headers], []byte(":exception-type")) {
		return raw, fmt.Appendf(nil, `{"error":%s}`, payload), nil
	}
	// InvokeModel wraps each of the model's own events.
	if wrapped := gjson.GetBytes(payload, "bytes"); wrapped.Exists() {
		payload, err = base64.StdEncoding.DecodeString(wrapped.Str)
	}
	return raw, payload, err
}
