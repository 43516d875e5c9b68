package schedule

// Follows returns, for each lane, whether it comes after each other one, however far removed.
// It takes the square of the lanes, so it is for small plans.
func (g *Graph) Follows() [][]bool {
	byGroup := make([][]bool, len(g.groups))
	for group, nodes := range g.groups {
		follows := make([]bool, len(g.Lanes))
		for _, node := range nodes {
			for _, earlier := range g.before[node] {
				g.addFollowed(follows, earlier, byGroup[g.groupOf[earlier]])
			}
		}
		byGroup[group] = follows
	}
	byLane := make([][]bool, len(g.Lanes))
	for lane := range byLane {
		byLane[lane] = byGroup[g.groupOf[lane]]
	}
	return byLane
}

// addFollowed marks a node, and all that it follows. That is nil for a node of the same group.
func (g *Graph) addFollowed(follows []bool, node int, itsOwn []bool) {
	if itsOwn == nil {
		return
	}
	if node < len(g.Lanes) {
		follows[node] = true
	}
	for lane, followed := range itsOwn {
		follows[lane] = follows[lane] || followed
	}
}

// DirectNeeds returns each lane's needs, less those that it follows anyway through another. It is for small plans too.
func (g *Graph) DirectNeeds() [][]int {
	follows := g.Follows()
	direct := make([][]int, len(g.Lanes))
	for lane, needs := range g.Needs {
		implied := make([]bool, len(g.Lanes))
		for _, need := range needs {
			for earlier, followed := range follows[need] {
				implied[earlier] = implied[earlier] || followed
			}
		}
		for _, need := range needs {
			if !implied[need] {
				direct[lane] = append(direct[lane], need)
			}
		}
	}
	return direct
}
