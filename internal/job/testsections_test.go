package job

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"planlane/engine/ledger"
)

func TestASectionIsATestIfItsHeadingSaysSo(t *testing.T) {
	for _, c := range []struct{ before, tests, after string }{
		{"fn latest() {\n}\n", "#[cfg(test)]\n#[allow(unused)]\nmod checks {\n    fn a() {\n    }\n}\n", "fn b() {\n}\n"},
		{"", "#[cfg(never)]\r\nmod tests {\r\n}\r\n", "#[derive(Debug)]\r\nstruct A {\r\n}"},
		{"", "#[cfg(test)]\nmod checks;\n", "fn b() {\n}\n"},
		{"plugins {\n}\n", "tasks.test {\n  exclude 'a'\n}\n", ""},
		{"", "test \"never closed\" {\n  a\n", ""},
		{"[project]\nname = 'test'\n", "[tool.pytest.ini_options]\naddopts = [\n  '-x',\n]\n\n", "[tool.ruff]\n"},
		{"[metadata]\n", "[tool:pytest]\nx = 1\n[[test]]\nharness = false\n", ""},
		{"# Run the tests\n[the test](a.md)\nif (pattern.test(a)) {\n}\nfunc run(tests []T) {\n}\n", "", ""},
	} {
		assert.Equal(t, c.tests, string(testSections(ledger.Change{Content: []byte(c.before + c.tests + c.after)})))
	}
}
