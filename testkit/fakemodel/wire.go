package fakemodel

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
)

// object is a piece of a provider's JSON.
type object map[string]any

// named adds the model's id, unless the reply is anonymous.
func (o object) named(field, model string) object {
	if model != "" {
		o[field] = model
	}
	return o
}

func encode(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(body))
}

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, object{"type": "error", "error": object{"type": "api_error", "code": status, "message": message}})
}

// writeEvents sends server-sent events, each named for its type if it has one.
func writeEvents(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
		_ = http.NewResponseController(w).Flush()
	}
}

// writeFrame sends one message of an AWS event stream.
func writeFrame(w http.ResponseWriter, eventType string, event object) {
	const stringHeader = 7
	var headers []byte
	for _, header := range [][2]string{{":event-type", eventType}, {":content-type", "application/json"}, {":message-type", "event"}} {
		headers = append(append(headers, byte(len(header[0]))), header[0]...)
		headers = append(binary.BigEndian.AppendUint16(append(headers, stringHeader), uint16(len(header[1]))), header[1]...)
	}
	payload := encode(event)
	frame := binary.BigEndian.AppendUint32(nil, uint32(16+len(headers)+len(payload)))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(headers)))
	frame = binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
	frame = append(append(frame, headers...), payload...)
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	_, _ = w.Write(binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame)))
	_ = http.NewResponseController(w).Flush()
}
