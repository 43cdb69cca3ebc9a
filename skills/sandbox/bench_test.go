package sandbox_test

import (
	"os/exec"
	"slices"
	"testing"
	"time"

	"errand/skills/sandbox"
)

// BenchmarkWarmRun alternates a bare and a confined run of one script, so that both meet the same load.
func BenchmarkWarmRun(b *testing.B) {
	box := sandbox.New(sandbox.Config{}, b.TempDir())
	job := sandbox.Job{Command: []string{"/usr/bin/python3", "-c", "print(6 * 7)"}, Workspace: b.TempDir()}
	var bare, confined []time.Duration
	box.HasProgram("python3")
	for b.Loop() {
		start := time.Now()
		if _, err := exec.Command(job.Command[0], job.Command[1:]...).Output(); err != nil {
			b.Fatal(err)
		}
		between := time.Now()
		if result, err := box.Run(b.Context(), job); err != nil || result.Stdout != "42\n" {
			b.Fatal(result, err)
		}
		bare, confined = append(bare, between.Sub(start)), append(confined, time.Since(between))
	}
	slices.Sort(bare)
	slices.Sort(confined)
	for unit, at := range map[string]int{"best-extra-ms": 0, "median-extra-ms": b.N / 2} {
		b.ReportMetric((confined[at]-bare[at]).Seconds()*1000, unit)
	}
}
