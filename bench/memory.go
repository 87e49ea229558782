package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// watchMemory starts to sample the processes whose executable is in folder. The function that it
// returns stops the sampling, and returns the peak resident size of the largest one, in MB.
func watchMemory(folder string) func() float64 {
	stop, peak := make(chan struct{}), make(chan float64)
	go func() {
		largest := 0.0
		for {
			select {
			case <-stop:
				peak <- max(largest, peakMemory(folder))
				return
			case <-time.After(100 * time.Millisecond):
				largest = max(largest, peakMemory(folder))
			}
		}
	}()
	return func() float64 {
		close(stop)
		return <-peak
	}
}

// peakMemory reads the kernel's high-water marks, so a peak between two calls is not missed.
func peakMemory(folder string) float64 {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	largest := 0.0
	for _, process := range processes {
		if program, _ := os.Readlink(process + "/exe"); !strings.HasPrefix(program, folder+"/") {
			continue
		}
		status, _ := os.ReadFile(process + "/status")
		_, line, _ := strings.Cut(string(status), "VmHWM:")
		var kibibytes float64
		if _, err := fmt.Sscan(line, &kibibytes); err == nil {
			largest = max(largest, kibibytes*1024/1e6)
		}
	}
	return largest
}
