package config

// LongPath is Path with YAML's other extension.
const LongPath = ".github/planlane.yaml"

// Paths lists every place where a config is looked for, in order of precedence.
var Paths = []string{Path, LongPath, ThunderkitPath}

// LoadFiles reads the first of Paths that files holds. A nil value is an absent
// file. Every error is an *Error.
func LoadFiles(files map[string][]byte) (*Config, error) {
	path := PathIn(files)
	if path == "" {
		return Default(), nil
	}
	cfg, err := LoadFile(path, files[path])
	if err == nil && path == Path && files[LongPath] != nil {
		cfg.Warnings = append(cfg.Warnings, LongPath+" is not read, because "+Path+" exists\n  keep one of them")
	}
	return cfg, err
}

// PathIn returns the config that counts among files, or "".
func PathIn(files map[string][]byte) string {
	for _, path := range Paths {
		if files[path] != nil {
			return path
		}
	}
	return ""
}
