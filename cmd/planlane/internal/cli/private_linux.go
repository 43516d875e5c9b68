package cli

import "golang.org/x/sys/unix"

// Other processes of the same user, such as an agent's commands outside the jail, cannot read
// the environment or memory of a process that is not dumpable. Both hold the keys.
func init() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
