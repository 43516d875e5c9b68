package ledger

// Allowance is what a maintainer has let a pull request spend in all, in US dollars, where the config sets no cap of its own.
type Allowance struct {
	// PauseAt is the total from which no more models are started.
	PauseAt float64 `json:"pause_at"`
	// Most also leaves room for the models that are at work by then.
	Most float64 `json:"most"`
}
