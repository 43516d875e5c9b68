package workspace

import (
	"io/fs"
	"syscall"
	"time"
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

func (i identity) predates(moment time.Time) bool { return i.changed < moment.UnixNano() }
