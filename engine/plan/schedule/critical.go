package schedule

import "slices"

// CriticalPath returns the lanes of the longest run of jobs in these waves
// that must follow one another: by the plan's order, because they overlap, or
// because one runs alone.
func (g *Graph) CriticalPath(waves [][]Job, writes *Writes) []int {
	jobs := slices.Concat(waves...)
	// A path is its length and its last job in one number, so that the longest is
	// the greatest and the board can hold it as a slot. The empty path is 0.
	// Jobs count down, so that of equal paths the first is the greatest.
	width := len(jobs)
	lastJob := func(path int) int { return width - 1 - path%width }
	paths := pathsByGroup{Graph: g, ending: slices.Repeat([]int{-1}, len(g.groups))}
	board := writes.newBoard()
	extends := make([]int, len(jobs))
	longest, throughAlone := 0, 0
	for i, job := range jobs {
		group := g.groupOf[job[0]]
		alone := g.runsAlone(job)
		extends[i] = max(paths.leadingTo(group), board.pastLast(job)-1, throughAlone)
		if alone {
			extends[i] = longest
		}
		path := (extends[i]/width+1)*width + width - 1 - i
		paths.ending[group] = path
		longest = max(longest, path)
		board.put(path, job...)
		if alone {
			throughAlone = path
		}
	}
	var run []Job
	for path := longest; path > 0; path = extends[lastJob(path)] {
		run = append(run, jobs[lastJob(path)])
	}
	slices.Reverse(run)
	return slices.Concat(run...)
}

type pathsByGroup struct {
	*Graph
	// ending holds the longest path up to each group, or -1 until it is known.
	ending []int
}

// leadingTo looks through barriers and done lanes to the jobs that a group follows.
func (p pathsByGroup) leadingTo(group int) int {
	longest := 0
	for _, node := range p.groups[group] {
		for _, earlier := range p.before[node] {
			from := p.groupOf[earlier]
			if from != group && p.ending[from] < 0 {
				p.ending[from] = p.leadingTo(from)
			}
			longest = max(longest, p.ending[from])
		}
	}
	return longest
}
