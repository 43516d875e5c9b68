// Package scenario has no code. Its tests play whole pull requests against the
// stand-in, through the loop of each host, and assert what users would see.
package scenario
