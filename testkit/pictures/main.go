// Command pictures draws the README's pictures from the product's own output. Run it by tools/pictures.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// patience bounds the wait for a program that is stuck.
const patience = 10 * time.Minute

func main() {
	if err := remake(); err != nil {
		fmt.Fprintln(os.Stderr, "pictures:", err)
		os.Exit(1)
	}
}

func remake() error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	scratch, err := os.MkdirTemp("", "planlane-pictures-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	comment, err := commentPage()
	if err != nil {
		return err
	}
	if err := photograph(ctx, scratch, comment, "docs/comment.png"); err != nil {
		return err
	}
	screen, err := captureRun(ctx, scratch)
	if err != nil {
		return err
	}
	return photograph(ctx, scratch, terminalPage(screen), "docs/local-run.png")
}

// output returns what a program prints, which a failure quotes.
func output(cmd *exec.Cmd) (string, error) {
	printed, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, printed)
	}
	return string(printed), nil
}
