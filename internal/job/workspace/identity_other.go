//go:build !linux

package workspace

import (
	"io/fs"
	"time"
)

// Away from Linux, a stamp is only the mode, size and time of modification.
type identity struct{}

func identify(fs.FileInfo) identity { return identity{} }

func (identity) predates(time.Time) bool { return false }
