package scenario

import (
	"testing"

	"planlane/testkit/fakegithub"
)

func TestTheConfigIsReadUnderItsLongExtension(t *testing.T) {
	bothHosts(t, "", func(w *world) {
		configure := func(settings string) {
			w.admin.Push("main", fakegithub.Change{Files: map[string]string{".github/planlane.yaml": settings}})
			w.settle()
		}
		w.reviewed()
		configure("merge: sometimes\n")
		w.wantStatus("error", ".github/planlane.yaml:1")
		configure(models + approvalGate)
		w.wantStatus("pending", "approval")
		w.say(w.writer, "/planlane approve "+w.head())
		w.say(w.maintainer, "/planlane run")
		w.wantStatus("success", "Every lane")
	})
}
