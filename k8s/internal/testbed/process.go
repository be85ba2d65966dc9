package testbed

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

// Process is a program that the test bed started.
type Process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// spawn starts a program with nothing in its environment but env, so that it can reach no
// cluster but the test's own.
func (c *Cluster) spawn(name string, env []string, program string, args ...string) (*Process, error) {
	log, err := os.CreateTemp(c.dir, name+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p := &Process{cmd: exec.Command(program, args...), logPath: log.Name(), exited: make(chan struct{})}
	p.cmd.Env = append([]string{"HOME=" + c.dir}, env...)
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a test that panics leaves nothing behind
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // State has the outcome
		close(p.exited)
	}()
	return p, nil
}

// Run starts a program that is killed when the test ends.
func (c *Cluster) Run(t testing.TB, name string, env []string, program string, args ...string) *Process {
	t.Helper()
	p, err := c.spawn(name, env, program, args...)
	Must(t, err)
	t.Cleanup(func() { p.Stop(syscall.SIGKILL) })
	return p
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Stop sends a signal and waits for the process to end.
func (p *Process) Stop(signal os.Signal) *os.ProcessState {
	p.Signal(signal)
	<-p.exited
	return p.cmd.ProcessState
}

// State is nil while the process runs.
func (p *Process) State() *os.ProcessState {
	select {
	case <-p.exited:
		return p.cmd.ProcessState
	default:
		return nil
	}
}

// Usage returns the CPU time and the peak resident memory of a running process.
func (p *Process) Usage() (cpuSeconds float64, peakBytes uint64, err error) {
	proc, err := procfs.NewProc(p.cmd.Process.Pid)
	if err != nil {
		return 0, 0, err
	}
	stat, statErr := proc.Stat()
	status, statusErr := proc.NewStatus()
	return stat.CPUTime(), status.VmHWM, errors.Join(statErr, statusErr)
}

// Log returns what the process has written so far.
func (p *Process) Log() (string, error) {
	log, err := os.ReadFile(p.logPath)
	return string(log), err
}

// Logged returns an error unless the process has written text.
func (p *Process) Logged(text string) error {
	log, err := p.Log()
	if err == nil && !strings.Contains(log, text) {
		return fmt.Errorf("%s lacks %q; it ends:\n%s", p.logPath, text, log[max(0, len(log)-1500):])
	}
	return err
}

// givenAddrs may look free to the kernel, since their programs have yet to listen.
var givenAddrs sync.Map

// FreeAddr returns a loopback address that nothing listens on, and never one twice.
func FreeAddr() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer listener.Close()
	addr := listener.Addr().String()
	if _, given := givenAddrs.LoadOrStore(addr, true); given {
		return FreeAddr()
	}
	return addr
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually polls until check passes, and ends the test with its error after a minute.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	Within(t, time.Minute, check)
}

// Within is Eventually with another deadline.
func Within(t testing.TB, limit time.Duration, check func() error) {
	t.Helper()
	deadline := time.Now().Add(limit)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", limit, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}
