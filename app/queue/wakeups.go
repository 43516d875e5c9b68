package queue

import (
	"cmp"
	"time"
)

// backgroundDelay is how much later in line a background wake-up stands. It is still served in a flood.
const backgroundDelay = 5 * time.Minute

// wake marks keys as woken. One that is being served goes back in line when its attempt ends: since
// transactions never overlap, either that end sees the mark, or this sees that the attempt is over.
func (tx *transaction) wake(wakes []Wake) error {
	if len(wakes) == 0 {
		return nil
	}
	type row struct {
		Key    string `json:"key"`
		Tenant int64  `json:"tenant"`
		Hint   string `json:"hint"`
		Place  int64  `json:"place"`
	}
	// PostgreSQL lets one statement change a row only once.
	var rows []*row
	byKey := map[string]*row{}
	for _, wake := range wakes {
		place := tx.now
		if wake.Background {
			place += backgroundDelay.Milliseconds()
		}
		r := byKey[wake.Key]
		if r == nil {
			r = &row{Key: wake.Key, Tenant: wake.Tenant, Place: place}
			byKey[wake.Key] = r
			rows = append(rows, r)
		}
		r.Hint = cmp.Or(wake.Hint, r.Hint)
		r.Place = min(place, r.Place)
		tx.toAdmit[wake.Tenant] = true
		if err := tx.addNote(wake.Key, wake.Note); err != nil {
			return err
		}
	}
	return tx.exec(`
		INSERT INTO wakeups (key, tenant, hint, since, place)
		SELECT value ->> 'key', CAST(value ->> 'tenant' AS BIGINT), value ->> 'hint', CAST($2 AS BIGINT), CAST(value ->> 'place' AS BIGINT)
		FROM {each} WHERE true
		ON CONFLICT (key) DO UPDATE SET woken = 1, alarm = 0,
			hint = CASE WHEN excluded.hint = '' THEN wakeups.hint ELSE excluded.hint END,
			since = CASE WHEN wakeups.woken = 1 THEN wakeups.since ELSE excluded.since END,
			place = CASE WHEN wakeups.woken = 1 AND wakeups.place < excluded.place THEN wakeups.place ELSE excluded.place END`,
		jsonArray(rows), tx.now)
}

func (tx *transaction) addNote(key string, note []byte) error {
	if note == nil {
		return nil
	}
	return tx.exec(`INSERT INTO notes (key, note) VALUES ($1, $2)`, key, note)
}

// wakeDue puts the keys whose alarm has come in line.
func (tx *transaction) wakeDue() error {
	return tx.markToAdmit(`UPDATE wakeups SET woken = 1, alarm = 0, since = $1, place = $1 WHERE alarm <> 0 AND alarm <= $1 RETURNING tenant`, tx.now)
}
