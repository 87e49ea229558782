package run

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/claim"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/report"
)

// Each update replaces the whole report, so one for each state would cost the square of their number. A pause after
// each update holds the writing to 1 MB a second instead.
const (
	pausePerByte  = time.Microsecond
	shortestPause = 10 * time.Millisecond
)

// updates keeps report_file current while the states run. Packer may kill the plugin at any moment.
type updates struct {
	// due has an item if the file is out of date.
	due chan struct{}
	// stop returns once no update is under way, and none will follow.
	stop func()
}

// SupersedeReport replaces an earlier build's report with one which says that this block has not started. refused is
// whether it never will, because of its options or preflight.
//
// It creates no file, as a builder may refuse to start if its output folder exists.
func SupersedeReport(options Options, refused bool) error {
	status, reason := claim.Waiting, "the block has not started; if the build is over, it failed or was stopped at an earlier step"
	if refused {
		status, reason = claim.Failed, "the block did not start, because of its options or preflight; Packer's output has the reasons"
	}
	rep := New(nil, options).report(Outcome{}, nil, false, errors.New(reason))
	rep.Unfinished = true
	return options.useReport(status, func(others []claim.Claim) error {
		ofThisRun := slices.ContainsFunc(others, func(other claim.Claim) bool { return other.Status != claim.Waiting })
		if info, err := os.Stat(options.ReportFile); err != nil || !info.Mode().IsRegular() || ofThisRun && !refused {
			return nil
		}
		_, err := rep.Write(options.ReportFile)
		return err
	})
}

// OpenLog begins an attempt: it opens log_file, and writes report_file as unfinished. Unless it fails, Finish must follow.
func (o *Output) OpenLog(attempt int) error {
	o.attempt = attempt
	if err := o.claimLog(); err != nil {
		_, reportErr := o.writeReport(o.report(Outcome{Attempts: attempt}, nil, false, err))
		return errors.Join(err, reportErr)
	}
	if o.options.ReportFile == "" {
		return nil
	}
	if _, err := o.writeReport(o.unfinishedReport()); err != nil {
		return errors.Join(err, o.console.close())
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	o.updates.stop = func() {
		close(stop)
		<-stopped
	}
	go func() {
		defer close(stopped)
		o.updateReport(stop)
	}()
	return nil
}

// claimLog opens log_file. Only the first attempt of the first block that uses it empties it.
func (o *Output) claimLog() error {
	if o.options.LogFile == "" {
		return nil
	}
	return o.options.Block.Use(o.options.LogFile, claim.Claim{Build: o.options.BuildName, Status: claim.Running}, func(others []claim.Claim) error {
		err := o.openLog(o.attempt, o.attempt == 1 && len(others) == 0)
		if len(others) > 0 {
			o.warnOfSharing("log_file", o.options.LogFile, others[0], "their lines are mixed")
		}
		return err
	})
}

func (o *Output) warnOfSharing(option, path string, other claim.Claim, effect string) {
	o.Warn(fmt.Sprintf("Warning: %s: another block, in the build %q, also writes %q, so %s. Give each its own name, for example with ${source.name}.",
		option, other.Build, path, effect))
}

// reportIsOutdated asks for an update of report_file, and does not wait for it.
func (o *Output) reportIsOutdated() {
	select {
	case o.updates.due <- struct{}{}:
	default:
	}
}

func (o *Output) updateReport(stop <-chan struct{}) {
	for {
		select {
		case <-o.updates.due:
		case <-stop:
			return
		}
		// After an error the file still says that it is unfinished. If the error lasts, Finish reports it.
		size, _ := o.writeReport(o.unfinishedReport())
		select {
		case <-time.After(shortestPause + time.Duration(size)*pausePerByte):
		case <-stop:
			return
		}
	}
}

// unfinishedReport returns the report that is true if the plugin is killed now.
func (o *Output) unfinishedReport() report.Report {
	running := o.stillRunning()
	o.mu.Lock()
	outcome := Outcome{Attempts: o.attempt, Passes: o.passes, SaltVersion: o.options.Advice.SaltVersion, Result: o.ended.Result()}
	o.mu.Unlock()

	rep := o.report(outcome, nil, false, o.interruption(errors.New("the block has not finished; if the build is over, it was interrupted or killed"), running))
	rep.Unfinished, rep.Interrupted = true, o.firstID(running)
	return rep
}

// writeReport replaces report_file, and returns the report's size. If other blocks write the same file, it is green
// only if all that have started have succeeded, and a failure stays in it.
func (o *Output) writeReport(rep report.Report) (size int, err error) {
	status := claim.Failed
	if rep.Unfinished {
		status = claim.Running
	} else if rep.Success {
		status = claim.Succeeded
	}
	err = o.options.useReport(status, func(others []claim.Claim) error {
		if len(others) > 0 && !o.warnedOfSharing {
			o.warnedOfSharing = true
			o.warnOfSharing("report_file", o.options.ReportFile, others[0], "it holds only one report, and a failed one if there is any")
		}
		for _, other := range others {
			if other.Status == claim.Failed && status != claim.Failed {
				return nil
			}
			if other.Status == claim.Running && rep.Success {
				rep.Success, rep.Unfinished = false, true
				rep.Errors = []string{o.Clean(fmt.Sprintf("this block has succeeded, but one in the build %q, which has the same report_file, has not finished", other.Build))}
			}
		}
		var err error
		size, err = rep.Write(o.options.ReportFile)
		return err
	})
	return size, err
}

// useReport calls write while no other block uses report_file. It does nothing without that option.
func (o *Options) useReport(status claim.Status, write func(others []claim.Claim) error) error {
	if o.ReportFile == "" {
		return nil
	}
	if err := o.Block.Use(o.ReportFile, claim.Claim{Build: o.BuildName, Status: status}, write); err != nil {
		return fmt.Errorf("report_file: cannot write %q: %w", o.ReportFile, err)
	}
	return nil
}
