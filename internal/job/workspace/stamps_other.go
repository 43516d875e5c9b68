//go:build !unix

package workspace

import "os"

// readFolder stamps what is in a folder. Here a stamp is only the kind, size and time of modification.
func readFolder(dir string) (*contents, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	stamps := make(map[string]stamp, len(entries))
	for _, entry := range entries {
		info, err := entry.Info()
		switch {
		case err != nil:
			return nil, err
		case info.IsDir():
			stamps[entry.Name()] = stamp{kind: info.Mode()}
		default:
			stamps[entry.Name()] = stamp{kind: info.Mode(), size: info.Size(), modified: info.ModTime().UnixNano()}
		}
	}
	return &contents{stamps: stamps}, nil
}

// stillHolds cannot tell, as a program can set a folder's time back.
func (*contents) stillHolds(string) bool { return false }
