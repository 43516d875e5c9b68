//go:build linux

package job_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"planlane/action/job"
)

// BenchmarkLaneJob times all that a lane job does around a model that answers
// at once: three jailed programs, the plan check, and three passes over the tree.
func BenchmarkLaneJob(b *testing.B) {
	for _, files := range []int{100, 10_000, 100_000} {
		b.Run(fmt.Sprintf("files=%d", files), func(b *testing.B) {
			tree := b.TempDir()
			for i := range files {
				name := filepath.Join(tree, fmt.Sprint(i/1000), fmt.Sprint(i/20), fmt.Sprint(i, ".go"))
				require.NoError(b, os.MkdirAll(filepath.Dir(name), 0o755))
				// 2 KiB each.
				require.NoError(b, os.WriteFile(name, []byte(strings.Repeat(fmt.Sprintf("%15d\n", i%1000), 128)), 0o644))
			}
			p := newProject(b, jailed, step(1, "new.txt", "test -f new.txt"), "echo '*.log' > .gitignore; mv "+tree+" src")
			spec := p.spec(job.Lane, 0)
			spec.Log = io.Discard
			b.ReportAllocs()

			for b.Loop() {
				require.NoError(b, job.Run(b.Context(), spec))
				require.NoError(b, os.Remove(filepath.Join(spec.Dir, "new.txt")))
			}
		})
	}
}
