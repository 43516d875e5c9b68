package ledger

// PlanLane is the id of the one lane of an order that writes a plan.
const PlanLane = "plan"

// Planning is what a planner is told, as it stood when the command was given.
type Planning struct {
	// Path is where the plan will be.
	Path string `json:"path"`
	// Revises is the path of the plan that is already there, if one is.
	Revises string `json:"revises,omitempty"`
	// Brief lands beside a new plan. It is empty where the repository holds the brief.
	Brief string `json:"brief,omitempty"`
	// Guidance is the command's words, where they are not the brief.
	Guidance string `json:"guidance,omitempty"`
	// Findings are the review's open ones.
	Findings []ReviewFinding `json:"findings,omitempty"`
}
