//go:build !linux

package workspace

import "io/fs"

// Away from Linux, a stamp is only the mode, size and time of modification.
type identity struct{}

func identify(fs.FileInfo) identity { return identity{} }
