package cc

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// A process is the surroundings of a job. Nil streams lead nowhere, and a nil env is this process's.
type process struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	env            []string
}

// run runs j, with its arguments in a response file if they are too long for the system.
func (p process) run(ctx context.Context, j job) error {
	err := p.command(ctx, j).Run()
	if !errors.Is(err, syscall.E2BIG) {
		return err
	}
	file, err := os.CreateTemp("", "facet-arguments")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(joinWords(j[1:]))
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return p.command(ctx, job{j[0], "@" + file.Name()}).Run()
}

// command prepares j so that, when ctx ends, it gets a moment to remove its partial output.
func (p process) command(ctx context.Context, j job) *exec.Cmd {
	cmd := exec.CommandContext(ctx, j[0], j[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.stdin, p.stdout, p.stderr
	cmd.Env = p.env
	if runtime.GOOS != "windows" {
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	}
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
