package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"planlane/engine/escape"
)

// prompter asks a person at a terminal. With nobody there it has no input, so callers check present first.
type prompter struct {
	in  *bufio.Reader
	out io.Writer
}

func (p prompter) present() bool { return p.in != nil }

func (p prompter) ask(question string) (string, error) {
	fmt.Fprint(p.out, escape.Plain(question)+" ")
	answer, err := p.in.ReadString('\n')
	if err != nil {
		fmt.Fprintln(p.out)
		return "", errors.New("the input ended before an answer\n  run this again, or with --no-input")
	}
	return strings.TrimSpace(answer), nil
}

// confirm takes silence for no.
func (p prompter) confirm(question string) (bool, error) {
	answer, err := p.ask(question + " [y/N]")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

func (p prompter) list(question string) ([]string, error) {
	answer, err := p.ask(question)
	return strings.Fields(strings.ReplaceAll(answer, ",", " ")), err
}
