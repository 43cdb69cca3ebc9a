package sandbox

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"errand/skills"
)

//go:embed Dockerfile
var defaultDockerfile []byte

// BuildImage builds the image for the mode Container. A configured Dockerfile's folder is its context.
func (s *Sandbox) BuildImage(ctx context.Context, progress io.Writer) error {
	if err := s.needEngine(); err != nil {
		return err
	}
	file := s.config.Dockerfile
	if file == "" {
		folder, err := s.scratch()
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		file = filepath.Join(folder, "Dockerfile")
		if err := os.WriteFile(file, defaultDockerfile, 0o600); err != nil {
			return err
		}
	} else if !exists(file) {
		return &skills.Problem{What: fmt.Sprintf("There is no file %s.", file), Fix: "Correct skills.dockerfile, or leave it out for the default image."}
	}
	cmd := s.engineCommand(ctx, append(append([]string{"build"}, ownLimits()...), "--tag", s.config.Image, "--file", file, filepath.Dir(file))...)
	cmd.Stdout, cmd.Stderr = progress, progress
	if err := cmd.Run(); err != nil {
		return &skills.Problem{What: fmt.Sprintf("%s could not build the image.", s.engine()), Fix: "Its output says why.", Cause: err}
	}
	s.image.mu.Lock()
	defer s.image.mu.Unlock()
	s.image.asked = time.Time{}
	return nil
}

// imageFacts spares a container for each question, and still notices an image that another process built.
type imageFacts struct {
	mu       sync.Mutex
	asked    time.Time
	versions string
	programs []string
}

func (s *Sandbox) askImage() (versions string, programs []string) {
	facts := &s.image
	facts.mu.Lock()
	defer facts.mu.Unlock()
	if time.Since(facts.asked) > time.Minute {
		// An image that does not run has no programs; Check says why.
		result, _ := s.Run(context.Background(), Job{Command: []string{"/bin/sh", "-c", `echo $(python3 -V) $(node -v); IFS=:; ls $PATH`}})
		first, rest, _ := strings.Cut(result.Stdout, "\n")
		facts.asked, facts.versions, facts.programs = time.Now(), first, strings.Fields(rest)
	}
	return facts.versions, facts.programs
}
