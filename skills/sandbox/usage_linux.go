package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// usageUnder adds up the processes in a sandbox's own /proc.
func usageUnder(proc string) (total usage) {
	processes, _ := filepath.Glob(proc + "/[0-9]*")
	deleted := map[uint64]bool{}
	for _, process := range processes {
		// The first counts pages that forks share only once, but a process can make it unreadable.
		memory, ok := kilobytes(process+"/smaps_rollup", "Pss_Anon:", "Pss_Shmem:", "SwapPss:")
		if !ok {
			memory, _ = kilobytes(process+"/status", "RssAnon:", "RssShmem:", "VmSwap:")
		}
		total.memory += memory << 10

		open, _ := filepath.Glob(process + "/fd/*")
		for _, name := range open {
			var file syscall.Stat_t
			if syscall.Stat(name, &file) == nil && file.Nlink == 0 && !deleted[file.Ino] {
				deleted[file.Ino] = true
				total.disk += file.Blocks * blockSize
			}
		}
	}
	return total
}

func kilobytes(file string, keys ...string) (sum int64, found bool) {
	content, _ := os.ReadFile(file)
	for line := range strings.Lines(string(content)) {
		var key string
		var value int64
		if _, err := fmt.Sscan(line, &key, &value); err == nil && slices.Contains(keys, key) {
			sum, found = sum+value, true
		}
	}
	return sum, found
}
