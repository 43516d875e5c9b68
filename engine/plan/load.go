package plan

import "fmt"

// Load fetches what wants asks for until it asks for nothing more. fetch must
// put each of its paths in the tree's Content: a read that was cut short is an
// error, never an empty file.
func Load(tree *Tree, wants func() []string, fetch func(paths []string) error) error {
	for {
		paths := wants()
		if len(paths) == 0 {
			return nil
		}
		before := len(tree.Content)
		if err := fetch(paths); err != nil {
			return err
		}
		for _, path := range paths {
			if _, loaded := tree.Content[path]; !loaded {
				return fmt.Errorf("%s could not be loaded", path)
			}
		}
		if len(tree.Content) == before {
			return fmt.Errorf("%s is loaded but still wanted", paths[0])
		}
	}
}
