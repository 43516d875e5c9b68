package fakegithub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// deliveryLife is how long GitHub keeps a delivery in the App's log.
const deliveryLife = 3 * 24 * time.Hour

// hookDelivery is one attempt to deliver an event to the App.
type hookDelivery struct {
	Event
	id      int64
	at      time.Time
	status  int
	again   bool
	payload json.RawMessage
}

// LogDelivery adds an attempt to the App's log of deliveries. status is the App's answer, or 0 if there was none.
func (g *GitHub) LogDelivery(e Event, status int) {
	payload := e.Payload()
	defer g.lock()()
	again := slices.ContainsFunc(g.hookLog, func(d hookDelivery) bool { return d.Delivery == e.Delivery })
	g.hookLog = append(g.hookLog, hookDelivery{e, g.nextID(), g.now(), status, again, payload})
}

func (c *call) keptDeliveries() []hookDelivery {
	return filter(c.hookLog, func(d hookDelivery) bool { return c.now().Sub(d.at) < deliveryLife })
}

func (d hookDelivery) summary() fields {
	return fields{
		"id": d.id, "guid": d.Delivery, "delivered_at": d.at, "redelivery": d.again, "duration": 0.1,
		"status": cmp.Or(http.StatusText(d.status), "failed to connect to host"), "status_code": d.status,
		"event": d.Name, "action": orNull(d.Action), "installation_id": InstallationID, "repository_id": RepoID,
	}
}

// listDeliveries pages by cursor, newest first.
func (c *call) listDeliveries() (any, error) {
	query, all := c.r.URL.Query(), newestFirst(c.keptDeliveries())
	if cursor := query.Get("cursor"); cursor != "" {
		var from int64
		if _, err := fmt.Sscanf(cursor, "v1_%d", &from); err != nil {
			return nil, refuse(http.StatusBadRequest, "Invalid cursor")
		}
		all = filter(all, func(d hookDelivery) bool { return d.id <= from })
	}
	size := c.pageSize()
	if len(all) > size {
		query.Set("cursor", fmt.Sprint("v1_", all[size].id))
		c.header.Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, c.URL(), c.r.URL.Path, query.Encode()))
	}
	return each(capped(all, size), hookDelivery.summary), nil
}

func (c *call) getDelivery() (any, error) {
	for _, d := range c.keptDeliveries() {
		if d.id == c.pathID("id") {
			return d.summary().with(fields{
				"request":  fields{"headers": fields{"X-GitHub-Event": d.Name, "X-GitHub-Delivery": d.Delivery}, "payload": d.payload},
				"response": fields{"headers": fields{}, "payload": nil},
			}), nil
		}
	}
	return nil, errNotFound
}
