package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"errand/internal/text"
	"errand/skills"
)

const (
	stderrTail   = 16 << 10
	startTimeout = time.Minute
	// drainTimeout is how long a process that left an unconfined job's group can hold its output open.
	drainTimeout = time.Second
)

// A Process is a running job.
type Process struct {
	Stdin io.WriteCloser
	// Stdout is not scrubbed, which could break a protocol. Pass the text in it through Scrub.
	Stdout io.ReadCloser

	stderr  *output
	secrets scrubber
	proxy   *proxy
	stop    context.CancelCauseFunc
	reason  func() error // the first that stop was given
	done    chan struct{}
	exit    int
}

// A launch is one mode's way to run a job.
type launch struct {
	cmd *exec.Cmd
	// started is called once cmd runs.
	started func()
	// usage is set where the kernel does not limit the job's memory as a whole.
	usage func() usage
	// cleanUp returns when nothing of the job is left. It is called even if cmd never ran.
	cleanUp func()
	fix     string // for a failure to start
	leaky   bool   // a process can outlive cleanUp
}

// Start starts a server that talks on its input and output. It has no time limit, and ctx bounds only its start.
// The caller must Close it.
func (s *Sandbox) Start(ctx context.Context, job Job) (*Process, error) {
	return s.start(ctx, job, &output{limit: stderrTail, tail: true}, serverWatch)
}

// Wait returns when the job has ended: nil after exit status 0, otherwise an error that says how.
func (p *Process) Wait() error {
	<-p.done
	if reached, ok := errors.AsType[limitError](p.reason()); ok {
		return reached
	}
	if p.exit != 0 {
		return fmt.Errorf("the program ended with exit status %d", p.exit)
	}
	return nil
}

// Close kills the job and returns when all its processes are gone. It may be called again.
func (p *Process) Close() error {
	p.stop(nil)
	<-p.done
	_, _ = p.Stdin.Close(), p.Stdout.Close()
	return nil
}

// Stderr returns the end of what the job has written there, scrubbed.
func (p *Process) Stderr() string { return p.stderr.text(p.secrets) }

// Scrub takes the job's secrets out of a text.
func (p *Process) Scrub(text string) string { return p.secrets.Replace(text) }

// Blocked lists the hosts that the job has asked for without a grant.
func (p *Process) Blocked() []string { return p.proxy.blockedHosts() }

func (s *Sandbox) start(ctx context.Context, job Job, stderr *output, watchEvery time.Duration) (*Process, error) {
	mode := s.mode(job.Execution)
	if err := errors.Join(ctx.Err(), checkCommand(job.Command)); err != nil {
		return nil, err
	}
	setup, err := s.setupLine(job, mode)
	if err != nil {
		return nil, err
	}
	life, stop := context.WithCancelCause(context.Background())
	p := &Process{stderr: stderr, secrets: newScrubber(job.Secrets), stop: stop, done: make(chan struct{})}
	p.reason = func() error { return context.Cause(life) }
	stderr.full = func() { stop(limitError(fmt.Sprintf("output limit of %d KB", s.config.OutputKB))) }
	if p.proxy, err = newProxy(job.Hosts, stderr); err != nil {
		return nil, err
	}
	l, err := s.launch(job, mode, p.proxy)
	if err != nil {
		p.proxy.close()
		return nil, err
	}
	watch := s.newWatch(job, mode, l.usage)
	running := make(chan error)
	go p.supervise(life, l, watch, running)
	if err := <-running; err != nil {
		return nil, &skills.Problem{What: fmt.Sprintf("The sandbox could not start: %v.", err), Fix: l.fix, Cause: err}
	}

	defer context.AfterFunc(ctx, func() { stop(ctx.Err()) })()
	defer time.AfterFunc(startTimeout, func() { stop(nil) }).Stop()
	_, _ = io.WriteString(p.Stdin, setup)
	if _, err := p.Stdout.Read(make([]byte, 1)); err != nil {
		_ = p.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, &skills.Problem{What: fmt.Sprintf("The sandbox could not start (%s).", text.Clip(text.Line(p.Stderr()), 600)), Fix: l.fix}
	}
	go watch.keep(life, watchEvery, stop)
	return p, nil
}

func checkCommand(command []string) error {
	if len(command) == 0 || command[0] == "" || strings.HasPrefix(command[0], "-") {
		return &skills.Problem{What: "The command names no program.", Fix: "Give the program first, then its arguments."}
	}
	for _, word := range command {
		if err := checkWord("The command", word); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sandbox) launch(job Job, mode string, proxy *proxy) (launch, error) {
	switch mode {
	case Disabled:
		return launch{}, ErrDisabled
	case Host:
		return s.onHost(job)
	case Bubblewrap, Container:
		mounts, err := s.mounts(job, mode, proxy)
		if err != nil {
			return launch{}, err
		}
		if mode == Container {
			return s.inContainer(job, mounts)
		}
		return s.inBubblewrap(job, mounts)
	}
	return launch{}, &skills.Problem{What: fmt.Sprintf("%q is not an execution mode.", mode), Fix: "Write sandbox, container, host or disabled."}
}

// supervise owns the job from its start until nothing is left of it.
func (p *Process) supervise(life context.Context, l launch, watch *watch, running chan<- error) {
	// The signal for a parent's death follows the thread that started the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.done)
	defer p.proxy.close()

	stdout, jobsEnd, err := os.Pipe()
	if err == nil {
		l.cmd.Stdout, l.cmd.Stderr, l.cmd.WaitDelay = jobsEnd, p.stderr, drainTimeout
		if p.Stdin, err = l.cmd.StdinPipe(); err == nil {
			err = l.cmd.Start()
		}
		_ = jobsEnd.Close()
	}
	if err != nil {
		_ = stdout.Close()
		l.cleanUp()
		running <- err
		return
	}
	p.Stdout = stdout
	spare := context.AfterFunc(life, func() { _ = l.cmd.Process.Kill() })
	l.started()
	running <- nil

	_ = l.cmd.Wait()
	spare()
	l.cleanUp()
	if l.leaky {
		_ = stdout.SetReadDeadline(time.Now().Add(drainTimeout))
	}
	p.exit = l.cmd.ProcessState.ExitCode()
	if status, ok := l.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		p.exit = 128 + int(status.Signal())
	}
	p.stop(watch.finish())
}
