package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/allot-scheduler/allot/internal/sim"
)

// checkOutputs refuses, before a long run, what would fail after it or would overwrite an input.
func (s simulation) checkOutputs() error {
	switch {
	case s.html != "" && s.jobsOut != "" && filepath.Clean(s.html) == filepath.Clean(s.jobsOut):
		return errors.New("--html and --jobs-out name the same file")
	case s.asJSON && (s.html == "-" || s.jobsOut == "-"):
		return errors.New("--json needs standard output for itself; give --html and --jobs-out a file")
	}
	for _, path := range []string{s.html, s.jobsOut} {
		if path == "" || path == "-" {
			continue
		}
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
		output, err := os.Stat(path)
		if err != nil {
			continue
		}
		if output.IsDir() {
			return fmt.Errorf("cannot write %s: it is a folder", path)
		}
		for _, name := range s.files.Paths() {
			if input, err := os.Stat(name); err == nil && os.SameFile(input, output) {
				return fmt.Errorf("will not overwrite %s, which the run reads", path)
			}
		}
	}
	return nil
}

// outputFile is created by the first write, so that a run which fails leaves an earlier
// file as it was. The path - is standard output.
type outputFile struct {
	path   string
	stdout io.Writer
	file   *os.File
	buffer *bufio.Writer
}

func (o *outputFile) Write(p []byte) (n int, err error) {
	if o.path == "-" {
		return o.stdout.Write(p)
	}
	if o.file == nil {
		if o.file, err = os.Create(o.path); err != nil {
			return 0, err
		}
		o.buffer = bufio.NewWriter(o.file)
	}
	return o.buffer.Write(p)
}

func (o *outputFile) Close() error {
	if o.file == nil {
		return nil
	}
	return cmp.Or(o.buffer.Flush(), o.file.Close())
}

// showProgress keeps one line of a terminal up to date, once a study proves long.
func showProgress(out io.Writer, progress *sim.Progress) (stop func()) {
	if file, ok := out.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return func() {}
	}
	const eraseLine = "\r\x1b[K"
	var showing sync.WaitGroup
	stopped := make(chan struct{})
	showing.Go(func() {
		for ticks := time.Tick(250 * time.Millisecond); ; {
			select {
			case <-stopped:
				fmt.Fprint(out, eraseLine)
				return
			case <-ticks:
				fmt.Fprint(out, eraseLine, progressLine(progress))
			}
		}
	})
	return func() {
		close(stopped)
		showing.Wait()
	}
}

func progressLine(p *sim.Progress) string {
	done, jobs := p.JobsDone.Load(), max(1, p.Jobs.Load())
	if runs := p.Runs.Load(); runs > 1 {
		return fmt.Sprintf("Simulating: %d of %d runs done (%d%%)", p.RunsDone.Load(), runs, 100*done/jobs)
	}
	return fmt.Sprintf("Simulating: %d of %d jobs (%d%%)", done, jobs, 100*done/jobs)
}
