package fakegithub

// Quirk is a way in which GitHub is not known to behave, and on which Planlane would fail.
type Quirk int

// The quirks.
const (
	// IgnoresBeforeOID has updateRefs move a branch from wherever it is.
	IgnoresBeforeOID Quirk = iota + 1
	// SignsNothing leaves commits that are made through the API unsigned.
	SignsNothing
	// IgnoresDraft opens each pull request that the API asks for as ready for review.
	IgnoresDraft
	// IgnoresRunDetails answers each dispatch with no run.
	IgnoresRunDetails
)

// Misbehave gives the stand-in a quirk, in place of any other.
func (g *GitHub) Misbehave(quirk Quirk) {
	defer g.lock()()
	g.quirk = quirk
}
