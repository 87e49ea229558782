package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// ticksPerSecond is the unit of CPU time in /proc.
const ticksPerSecond = 100

// usage is the peak resident size of the largest of some processes, and the CPU time of the busiest.
type usage struct{ megabytes, cpuSeconds float64 }

// watchUsage starts to sample the processes whose executable is in folder. The function that it
// returns stops the sampling, and returns what they have used.
func watchUsage(folder string) func() usage {
	stop, result := make(chan struct{}), make(chan usage)
	go func() {
		var used usage
		for {
			select {
			case <-stop:
				used.sample(folder)
				result <- used
				return
			case <-time.After(100 * time.Millisecond):
				used.sample(folder)
			}
		}
	}()
	return func() usage {
		close(stop)
		return <-result
	}
}

// sample reads the kernel's high-water marks and totals, so only a process's last moments are missed.
func (u *usage) sample(folder string) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if program, _ := os.Readlink(process + "/exe"); !strings.HasPrefix(program, folder+"/") {
			continue
		}
		status, _ := os.ReadFile(process + "/status")
		_, line, _ := strings.Cut(string(status), "VmHWM:")
		var kibibytes float64
		if _, err := fmt.Sscan(line, &kibibytes); err == nil {
			u.megabytes = max(u.megabytes, kibibytes*1024/1e6)
		}
		// After the program's name, the 12th and 13th fields are the time in the program and in the kernel.
		stat, _ := os.ReadFile(process + "/stat")
		_, line, _ = strings.Cut(string(stat), ") ")
		if fields := strings.Fields(line); len(fields) > 12 {
			user, _ := strconv.ParseFloat(fields[11], 64)
			system, _ := strconv.ParseFloat(fields[12], 64)
			u.cpuSeconds = max(u.cpuSeconds, (user+system)/ticksPerSecond)
		}
	}
}
