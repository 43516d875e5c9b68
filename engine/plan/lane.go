package plan

// Unscoped reports whether the lane leaves open what it writes. Such a lane
// runs alone, and may write anything that is not frozen or protected.
func (l *Lane) Unscoped() bool { return len(l.Files) == 0 && !l.ReadOnly }
