package job

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// The jail has no SSH, and no person to ask for a name.
const gitSettings = `[user]
name = Planlane
email = planlane@localhost
[url "https://github.com/"]
insteadOf = git@github.com:
insteadOf = ssh://git@github.com/
`

// makeHome makes the home that all of a job's jailed commands share.
func makeHome(home, rustupHome string) error {
	// Left alone, pnpm finds that it cannot link files from the home, and puts its store in the checkout.
	store := filepath.Join(home, ".local/share/pnpm/store")
	files := map[string]string{
		".gitconfig":               gitSettings,
		".config/pnpm/rc":          fmt.Sprintf("store-dir=%s\n", store),
		".config/pnpm/config.yaml": fmt.Sprintf("storeDir: %q\n", store),
	}
	// rustup gets the runner's toolchains as links, so that it can add the one that a project pins.
	var toolchains []os.DirEntry
	if rustupHome != "" {
		if settings, err := os.ReadFile(filepath.Join(rustupHome, "settings.toml")); err == nil {
			files[".rustup/settings.toml"] = string(settings)
		}
		toolchains, _ = os.ReadDir(filepath.Join(rustupHome, "toolchains"))
	}

	var errs []error
	for name, content := range files {
		path := filepath.Join(home, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	}
	for _, toolchain := range toolchains {
		link := filepath.Join(home, ".rustup/toolchains", toolchain.Name())
		errs = append(errs, os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(filepath.Join(rustupHome, "toolchains", toolchain.Name()), link))
	}
	return errors.Join(errs...)
}
