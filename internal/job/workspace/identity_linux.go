package workspace

import (
	"io/fs"
	"syscall"
)

// identity is the part of a stamp that a program cannot set back.
type identity struct {
	inode   uint64
	changed int64
}

func identify(info fs.FileInfo) identity {
	stat := info.Sys().(*syscall.Stat_t)
	return identity{stat.Ino, stat.Ctim.Nano()}
}
