package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"errand/skills"
	"errand/skills/sandbox/internal/launcher"
)

const (
	homePath  = "/home/errand"
	trustPath = "/run/errand/certificates.pem"
	// maxWord is the most that Linux takes for one argument or variable.
	maxWord = 128<<10 - 1
)

// prelude is the last step before every job. It reads a line of set-up from its input, so that no value
// stands on a command line, on disk or in a container's record, or affects the programs that confine the job.
// The dot that it prints tells a failed sandbox from a failed job.
func prelude(command []string) []string {
	const script = "nl='\n'; IFS= read -r setup && eval \"$setup\" && printf . && exec \"$@\""
	return append([]string{"/bin/sh", "-c", script, "sh"}, command...)
}

// setupLine is what the prelude reads.
func (s *Sandbox) setupLine(job Job, mode string) (string, error) {
	steps := []string{"true"}
	env := map[string]string{"LANG": "C.UTF-8"}
	if mode != Host {
		steps = []string{"ulimit -c 0", fmt.Sprint("ulimit -d ", s.config.MemoryMB<<10), fmt.Sprint("ulimit -f ", s.config.DiskMB<<11)}
		maps.Copy(env, confinedEnv(job))
	}
	maps.Copy(env, job.Env)
	maps.Copy(env, job.Secrets)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !ValidVariable(name) {
			return "", &skills.Problem{What: fmt.Sprintf("%q cannot be the name of a variable.", name), Fix: "Use letters, digits and underscores."}
		}
		if err := checkWord("The variable "+name, name+"="+env[name]); err != nil {
			return "", err
		}
		step := "export " + name + "=" + quote(env[name])
		if name == "PATH" {
			step += `:"$PATH"`
		}
		steps = append(steps, step)
	}
	return strings.Join(steps, " && ") + "\n", nil
}

func confinedEnv(job Job) map[string]string {
	env := map[string]string{"HOME": homePath, "TMPDIR": "/tmp", "NODE_USE_ENV_PROXY": "1"}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		env[name] = fmt.Sprint("http://127.0.0.1:", launcher.Port)
	}
	if trustedCertificates(job) != "" {
		for _, name := range []string{"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"} {
			env[name] = trustPath
		}
	}
	return env
}

// trustedCertificates finds the machine's own bundle for a job with a network:
// pip and Node would otherwise use theirs, which lack a company's authority.
func trustedCertificates(job Job) string {
	for _, file := range []string{cmp.Or(os.Getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt"), "/etc/pki/tls/certs/ca-bundle.crt"} {
		if len(job.Hosts) > 0 && exists(file) {
			return file
		}
	}
	return ""
}

// ValidVariable reports whether a job's variable can have this name.
func ValidVariable(name string) bool {
	const digits = "0123456789"
	return name != "" && !strings.Contains(digits, name[:1]) &&
		strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"+digits) == ""
}

func checkWord(what, word string) error {
	if len(word) > maxWord {
		return &skills.Problem{What: what + " is over the limit of 128 KB.", Fix: "Pass long text in a file."}
	}
	if strings.Contains(word, "\x00") {
		return &skills.Problem{What: what + " holds a NUL character.", Fix: "Pass binary data in a file."}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
