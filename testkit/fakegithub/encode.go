package fakegithub

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"sync"
)

// encoder writes the JSON of replies and events. It spares encoding/json the
// maps, which it writes slowly, and of which the stand-in's replies are made.
type encoder struct {
	bytes.Buffer
	standard *json.Encoder
}

var encoders = sync.Pool{New: func() any {
	e := &encoder{}
	e.standard = json.NewEncoder(&e.Buffer)
	return e
}}

// encode returns what write has written.
func encode(write func(*encoder)) []byte {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	e.Reset()
	write(e)
	return bytes.Clone(e.Bytes())
}

func marshal(value any) []byte {
	return encode(func(e *encoder) { e.value(value) })
}

func (e *encoder) value(value any) {
	switch value := value.(type) {
	case nil:
		e.WriteString("null")
	case bool:
		e.WriteString(strconv.FormatBool(value))
	case string:
		e.text(value)
	case json.RawMessage:
		e.Write(value)
	case fields:
		e.object(value)
	case []fields:
		if value == nil {
			e.value(nil)
			return
		}
		e.list(len(value), func(i int) { e.object(value[i]) })
	default:
		e.other(value)
	}
}

func (e *encoder) text(text string) {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			e.other(text)
			return
		}
	}
	e.WriteByte('"')
	e.WriteString(text)
	e.WriteByte('"')
}

func (e *encoder) other(value any) {
	check(e.standard.Encode(value))
	e.Truncate(e.Len() - len("\n"))
}

func (e *encoder) object(object fields) {
	if object == nil {
		e.value(nil)
		return
	}
	names := make([]string, 0, 16)
	for name := range object {
		names = append(names, name)
	}
	slices.Sort(names)
	e.WriteByte('{')
	for i, name := range names {
		e.key(i, name)
		e.value(object[name])
	}
	e.WriteByte('}')
}

// key starts an object's field. GitHub's names of fields need no escapes.
func (e *encoder) key(index int, name string) {
	if index > 0 {
		e.WriteByte(',')
	}
	e.WriteByte('"')
	e.WriteString(name)
	e.WriteString(`":`)
}

func (e *encoder) list(length int, item func(index int)) {
	e.WriteByte('[')
	for i := range length {
		if i > 0 {
			e.WriteByte(',')
		}
		item(i)
	}
	e.WriteByte(']')
}
