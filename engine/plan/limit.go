package plan

// Limits on the plans that are checked together.
const (
	MaxPlans = 500
	// MaxPlansTimesFiles bounds their number times that of the repository's files, since each looks through them.
	MaxPlansTimesFiles = 2_000_000
	// MaxLoadedBytes bounds all that is loaded for them, with their summaries, symlinks and git attributes.
	MaxLoadedBytes = 2 * MaxFileBytes
	// LargeShare makes plans large once they use this fraction of any limit: one fifth.
	LargeShare = 5
)

// LimitError says which limit the plans of one pull request pass together.
type LimitError string

func (e LimitError) Error() string { return string(e) }

// ErrTooMuchToLoad means that the files to load are past MaxLoadedBytes.
const ErrTooMuchToLoad = LimitError("the plans and the files that they need are larger than 8 MiB together")
