package ledger

import "time"

// DispatchGrace is how long a dispatch has to show up as a run, which takes GitHub some seconds. Only then is the order dispatched again.
const DispatchGrace = 2 * time.Minute
