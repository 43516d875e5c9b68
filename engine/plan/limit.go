package plan

// MaxPlans is how many plans are checked together.
const MaxPlans = 100

// LimitError says which limit the plans of one pull request pass together.
type LimitError string

func (e LimitError) Error() string { return string(e) }
