//go:build !linux

package sandbox

import (
	"syscall"

	"errand/skills"
)

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func (s *Sandbox) inBubblewrap(Job, []mount) (launch, error) {
	return launch{}, &skills.Problem{What: "Scripts cannot run, because no container engine is installed.", Fix: "Install Podman or Docker."}
}
