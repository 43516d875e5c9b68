package fakemodel

import (
	"bytes"
	"net/http"
)

// Fault is a way for a reply to go wrong after the request was accepted.
type Fault int

const (
	// Dropped closes the connection before any of the reply.
	Dropped Fault = iota + 1
	// Empty sends a success with no body.
	Empty
	// Broken closes the connection just after the piece that holds the reply's text, which must be one word.
	Broken
)

// through returns the writer by which the reply suffers its fault.
func (r Reply) through(w http.ResponseWriter) http.ResponseWriter {
	if r.Fault == 0 {
		return w
	}
	return faultyWriter{w, r}
}

type faultyWriter struct {
	http.ResponseWriter
	reply Reply
}

func (w faultyWriter) Write(piece []byte) (int, error) {
	switch {
	case w.reply.Fault == Empty:
		return len(piece), nil
	case w.reply.Fault == Dropped:
		panic(http.ErrAbortHandler)
	case bytes.Contains(piece, []byte(w.reply.Text)):
		_, _ = w.ResponseWriter.Write(piece)
		_ = http.NewResponseController(w.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
	return w.ResponseWriter.Write(piece)
}
