package workspace

import (
	"context"
	"strconv"
	"strings"
)

// AssumeUntouched says that only git has written the checkout so far, as in one from a Store.
// A baseline then need not read the files that are still as git left them.
func (w *Workspace) AssumeUntouched(ctx context.Context) error {
	w.untouched = true
	if !w.hasAttributes() {
		return nil
	}
	entries, err := repository(w.Dir).git(ctx, "", "ls-tree", "-r", "-z", "--long", w.Commit)
	w.blobSizes = make(map[string]int64, len(w.blobs))
	for entry := range strings.FieldsFuncSeq(entries, isNUL) {
		details, name, _ := strings.Cut(entry, "\t")
		// A submodule has no size.
		w.blobSizes[name], _ = strconv.ParseInt(details[strings.LastIndexByte(details, ' ')+1:], 10, 64)
	}
	return err
}

// isBlob reports whether the file with this stamp is known to hold the bytes that the commit has for it.
func (w *Workspace) isBlob(name string, s stamp) bool {
	// Git writes the index last. A file that it converted, as to CRLF, has another size than its blob.
	unconverted := !w.hasAttributes() || w.blobSizes[name] == s.size
	return w.untouched && s.predates(w.indexTime) && unconverted
}
