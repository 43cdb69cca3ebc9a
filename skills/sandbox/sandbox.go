// Package sandbox runs other people's programs confined, in bubblewrap or in a container.
package sandbox

import (
	"cmp"
	"errors"
	"net/url"
	"os/exec"
	"slices"
	"sync"
	"time"

	"errand/internal/config"
	"errand/skills"
)

// The execution modes.
const (
	Bubblewrap = "sandbox"
	Container  = "container"
	Host       = "host"
	Disabled   = "disabled"
)

// Config is part of the block skills.
type Config struct {
	Execution string        `yaml:"execution"`
	Timeout   time.Duration `yaml:"timeout"`
	MemoryMB  int           `yaml:"memory_mb"`
	Processes int           `yaml:"processes"` // threads count too
	DiskMB    int           `yaml:"disk_mb"`
	OutputKB  int           `yaml:"output_kb"`
	// Programs are further folders that bubblewrap shows read-only, with their bin on the PATH.
	Programs []string `yaml:"programs" path:"true"`

	Engine     string   `yaml:"engine"`      // podman or docker
	EngineArgs []string `yaml:"engine_args"` // before its subcommand
	Image      string   `yaml:"image"`
	Dockerfile string   `yaml:"dockerfile" path:"true"`

	PipIndex    string   `yaml:"pip_index"`
	NPMRegistry string   `yaml:"npm_registry"`
	IndexHosts  []string `yaml:"index_hosts"` // where the indexes keep their files
}

// Validate names each key at fault.
func (c Config) Validate() error {
	var faults []error
	fault := func(key, what, fix string) { faults = append(faults, &config.KeyError{Key: key, What: what, Fix: fix}) }
	if !slices.Contains([]string{"", Bubblewrap, Container, Host, Disabled}, c.Execution) {
		fault("execution", "is not a mode", "write sandbox, container, host or disabled")
	}
	for key, limit := range map[string]int64{
		"timeout": int64(c.Timeout), "memory_mb": int64(c.MemoryMB), "processes": int64(c.Processes),
		"disk_mb": int64(c.DiskMB), "output_kb": int64(c.OutputKB),
	} {
		if limit < 0 {
			fault(key, "is negative", "leave it out for the default")
		}
	}
	for key, index := range map[string]string{"pip_index": c.PipIndex, "npm_registry": c.NPMRegistry} {
		if at, err := url.Parse(index); index != "" && (err != nil || at.Host == "" || at.Scheme != "http" && at.Scheme != "https") {
			fault(key, "is not a URL", "write it like https://packages.example.com/path")
		}
	}
	for _, host := range c.IndexHosts {
		if _, err := ParseHost(host); err != nil {
			fault("index_hosts", "holds something that is not a host", "write each like files.example.com:443")
		}
	}
	return errors.Join(faults...)
}

// A Sandbox is safe for concurrent use.
type Sandbox struct {
	config    Config
	cacheDir  string
	hide      []string
	toolchain func() toolchain
	image     imageFacts
}

// New touches nothing. No job can read the files and folders in hide, even through a mount that holds them.
// A mount of something inside a hidden folder shows just that.
func New(c Config, cacheDir string, hide ...string) *Sandbox {
	c.Execution = cmp.Or(c.Execution, Bubblewrap)
	c.Timeout = cmp.Or(c.Timeout, 2*time.Minute)
	c.MemoryMB = cmp.Or(c.MemoryMB, 2048)
	c.Processes = cmp.Or(c.Processes, 512)
	c.DiskMB = cmp.Or(c.DiskMB, 2048)
	c.OutputKB = cmp.Or(c.OutputKB, 4096)
	c.Image = cmp.Or(c.Image, "localhost/errand-sandbox")
	c.NPMRegistry = cmp.Or(c.NPMRegistry, "https://registry.npmjs.org/")
	if c.PipIndex == "" {
		c.PipIndex = "https://pypi.org/simple/"
		c.IndexHosts = append(slices.Clone(c.IndexHosts), "files.pythonhosted.org:443")
	}
	return &Sandbox{
		config: c, cacheDir: cacheDir, hide: append(slices.Clone(hide), cacheDir),
		toolchain: sync.OnceValue(func() toolchain { return findToolchain(c.Programs) }),
	}
}

// Config returns the settings with their defaults applied.
func (s *Sandbox) Config() Config { return s.config }

// Mode says how jobs run. Where only a container engine exists, sandbox means Container.
func (s *Sandbox) Mode() string { return s.mode("") }

func (s *Sandbox) mode(override string) string {
	mode := cmp.Or(override, s.config.Execution)
	if mode == Bubblewrap && !installed("bwrap") && installed(s.engine()) {
		return Container
	}
	return mode
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// ErrDisabled refuses a job in the mode Disabled.
var ErrDisabled = &skills.Problem{What: "Running scripts is switched off.", Fix: "An owner can set skills.execution to sandbox."}
