package ledger

import "strings"

// What a lane's record keeps of its diff.
const (
	MaxDiffFiles  = 20
	MaxPatchBytes = 8 << 10
)

// Diff shows people what a lane changed, whether or not that landed. No decision rests on it.
type Diff struct {
	// Files starts with those that the lane does not list. MoreFiles counts the ones left out.
	Files     []FileDiff `json:"files"`
	MoreFiles int        `json:"more_files,omitempty"`
	// Patch is in the same order, and Cut is set if it is only the start.
	Patch string `json:"patch,omitempty"`
	Cut   bool   `json:"cut,omitempty"`
}

// FileDiff counts the lines that changed in one file.
type FileDiff struct {
	Path    string `json:"path"`
	Added   int    `json:"added,omitempty"`
	Removed int    `json:"removed,omitempty"`
	Binary  bool   `json:"binary,omitempty"`
}

// Abridged returns the diff with its first files, and the whole lines of its patch that fit in patchBytes.
func (d Diff) Abridged(patchBytes int) *Diff {
	if over := len(d.Files) - MaxDiffFiles; over > 0 {
		d.Files = d.Files[:MaxDiffFiles]
		d.MoreFiles += over
	}
	if len(d.Patch) > patchBytes {
		d.Patch = d.Patch[:strings.LastIndexByte(d.Patch[:patchBytes], '\n')+1]
		d.Cut = true
	}
	return &d
}
