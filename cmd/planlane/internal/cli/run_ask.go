package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"planlane/cmd/planlane/internal/local"
	"planlane/engine/command"
	"planlane/engine/wording"
)

// newRunPrompter asks on standard error, if a person is there. Ctrl-C ends a question as it ends the run.
func newRunPrompter(ctx context.Context) prompter {
	p := prompter{out: os.Stderr}
	if isTerminal(os.Stdin) && isTerminal(os.Stderr) {
		p.in = bufio.NewReader(interruptibleReader{ctx, os.Stdin})
	}
	return p
}

// interruptibleReader stops waiting for its input once the context ends.
type interruptibleReader struct {
	ctx context.Context
	in  io.Reader
}

func (r interruptibleReader) Read(into []byte) (int, error) {
	buffer := make([]byte, len(into))
	var count int
	failed := make(chan error, 1)
	go func() {
		var err error
		count, err = r.in.Read(buffer)
		failed <- err
	}()
	select {
	case err := <-failed:
		return copy(into, buffer[:count]), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}

// getConsent shows the proposal, and fails unless the person agrees. To run outside the jail takes a consent of its own.
func getConsent(out io.Writer, proposal *local.Proposal, options runOptions, person prompter) error {
	if proposal.Finished {
		return nil
	}
	text, err := proposal.Text()
	if err != nil {
		return err
	}
	fmt.Fprintln(out, text)
	var questions, flags []string
	if proposal.Unconfined() && !options.unconfined {
		questions = append(questions, "Let that run outside the jail?")
		flags = append(flags, "--unconfined")
	}
	if !options.yes {
		questions = append(questions, "Run it?")
		flags = append(flags, "--yes")
	}
	if len(flags) > 0 && !person.present() {
		return errors.New("nothing was run, as there is no terminal to ask at\n  to agree to the above, add " + strings.Join(flags, " "))
	}
	for _, question := range questions {
		if agreed, _ := person.confirm(question); !agreed {
			fmt.Fprintln(out, "Nothing was run.")
			return errFailed
		}
	}
	return nil
}

// askHowToGoOn returns nil if the person would rather stop, or there is no way to go on.
func askHowToGoOn(choices []local.Choice, person prompter) []command.Command {
	if len(choices) == 0 {
		return nil
	}
	menu := "\n"
	for _, choice := range choices {
		menu += fmt.Sprintf("  %c  %s\n", choice.Verb[0], describeChoice(choice))
	}
	question := menu + "  q  stop here\nWhat now?"
	for {
		answer, err := person.ask(question)
		answer = strings.ToLower(answer)
		if err != nil || slices.Contains([]string{"q", "quit", "stop"}, answer) {
			return nil
		}
		at := slices.IndexFunc(choices, func(c local.Choice) bool { return answer != "" && strings.HasPrefix(string(c.Verb), answer) })
		if at < 0 {
			question = "Type one of the letters:"
			continue
		}
		words := ""
		if asks := choices[at].Asks(); asks != "" {
			if words, err = person.ask(wording.Capital(asks) + " (Enter for none):"); err != nil {
				return nil
			}
		}
		return choices[at].Commands(words)
	}
}

func describeChoice(choice local.Choice) string {
	switch {
	case choice.Target == "":
		return "run on, and try again what failed"
	case choice.Verb == command.Allow:
		return fmt.Sprintf("allow %s to write %s", choice.Target, strings.Join(choice.Paths, ", "))
	case choice.Verb == command.Retry:
		return fmt.Sprintf("retry %s, with guidance", choice.Target)
	case choice.Verb == command.Done:
		return fmt.Sprintf("done: you did %s yourself", choice.Target)
	}
	return fmt.Sprintf("%s %s", choice.Verb, choice.Target)
}
