package proc

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Main does nothing on this system, which has no keepers.
func Main(Successor) {}

// job is a tree in a job object, whose processes the system ends when its last handle closes.
type job struct {
	cmd *exec.Cmd
	// mu keeps the handle from being used once it is closed, when its number may be another's.
	mu     sync.Mutex
	handle windows.Handle
}

func startTree(cmd *exec.Cmd) (tree, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("creating a job object: %w", err)
	}
	j := &job{cmd: cmd, handle: handle}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
	err = j.limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		j.close()
		return nil, err
	}
	// This fails only for a program that has already exited.
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(handle, windows.Handle(process)) })
	return j, nil
}

func (j *job) limit(flags uint32) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	const class = windows.JobObjectExtendedLimitInformation
	_, err := windows.SetInformationJobObject(j.handle, class, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

func (j *job) wait() (Status, bool) {
	_ = j.cmd.Wait() // the status says all there is to say
	return Status{Code: j.cmd.ProcessState.ExitCode()}, j.alive()
}

func (j *job) alive() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	var accounting struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		times                             [4]int64
		faults, total, active, terminated uint32
	}
	const class = windows.JobObjectBasicAccountingInformation
	err := windows.QueryInformationJobObject(j.handle, class, uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	return err == nil && accounting.active > 0
}

func (j *job) waitSurvivors(giveUp <-chan struct{}) {
	for j.alive() {
		select {
		case <-giveUp:
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (j *job) terminate() {
	j.mu.Lock()
	defer j.mu.Unlock()
	_ = windows.TerminateJobObject(j.handle, 1) // kill follows if this fails
}

func (j *job) kill() { _ = j.cmd.Process.Kill() }

func (j *job) close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	_ = windows.CloseHandle(j.handle)
	j.handle = 0
}

// release leaves the outputs to break when this process ends, since nothing here could take them over.
func (j *job) release([]*os.File, *Legacy) error { return j.limit(0) }
