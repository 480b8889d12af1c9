package keeper

import (
	"go/build"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestItImportsOnlyWhatIsInitialisedFirst(t *testing.T) {
	early := strings.Fields("errors io math os os/signal runtime slices strconv sync syscall time unsafe")
	early = append(early, "kcode.invalid/kcode.git/core/internal/procfs")
	for _, dir := range []string{".", "../../../procfs"} {
		pkg, err := build.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range pkg.Imports {
			if !slices.Contains(early, path) {
				t.Errorf("%s imports %s, so every keeper would first initialise libraries that it does not use", pkg.Name, path)
			}
		}
	}
}

func TestTheNumbersAreLinuxs(t *testing.T) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("there is no sandbox here")
	}
	for name, pair := range map[string][2]uintptr{
		"subreaper":    {setChildSubreaper, unix.PR_SET_CHILD_SUBREAPER},
		"no_new_privs": {setNoNewPrivs, unix.PR_SET_NO_NEW_PRIVS},
		"cloexec":      {closeRangeCloexec, unix.CLOSE_RANGE_CLOEXEC},
		"filter mode":  {seccompSetModeFilter, unix.SECCOMP_SET_MODE_FILTER},
		"spec allow":   {seccompSpecAllow, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW},
		"listener":     {seccompNewListener, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER},
		"killable":     {seccompWaitKillableRecv, unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV},
		"version":      {capabilityVersion3, unix.LINUX_CAPABILITY_VERSION_3},
		"capabilities": {keptCapabilities, 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID | 1<<unix.CAP_NET_BIND_SERVICE},
		"close_range":  {sysCloseRange, unix.SYS_CLOSE_RANGE},
		"landlock":     {sysLandlockRestrictSelf, unix.SYS_LANDLOCK_RESTRICT_SELF},
		"seccomp":      {sysSeccomp(), unix.SYS_SECCOMP},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s: got %d, want %d", name, pair[0], pair[1])
		}
	}
}

func TestALaunchLargerThanTheSocketArrivesWhole(t *testing.T) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_NONBLOCK|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	from, to := os.NewFile(uintptr(ends[0]), "from"), os.NewFile(uintptr(ends[1]), "to")
	defer to.Close()
	null, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer null.Close()
	sent := Launch{Path: "/bin/sh", Dir: "/", Args: []string{"", "\xff"}, Env: []string{strings.Repeat("x", 2<<20)}, Filter: "f", Ruleset: null, Files: []*os.File{null, null}}
	go func() {
		defer from.Close()
		_ = Send(from, sent.Message())
	}()
	m, err := Receive(to)
	if err != nil {
		t.Fatal(err)
	}
	defer m.closeFiles()
	got := launchIn(m)
	if len(got.Files) != 2 || got.Ruleset == nil {
		t.Fatalf("got %d files and the ruleset %v, want two and one", len(got.Files), got.Ruleset)
	}
	got.Files, got.Ruleset = sent.Files, sent.Ruleset
	if !reflect.DeepEqual(got, sent) {
		t.Error("the launch changed on its way")
	}
	if _, err := Receive(to); err == nil {
		t.Error("a closed socket gave a message")
	}
}

func FuzzFields(f *testing.F) {
	f.Add(Message{Fields: []string{"a", ""}}.encode()[headSize:])
	f.Add([]byte{255, 255, 255, 255, 0})
	f.Fuzz(func(t *testing.T, body []byte) {
		fields, err := decodeFields(body)
		if again := (Message{Fields: fields}).encode()[headSize:]; err == nil && !slices.Equal(again, body) {
			t.Errorf("got %q from %q", again, body)
		}
	})
}
