package awake

import (
	"runtime"

	"golang.org/x/sys/windows"
)

// inhibit needs a thread of its own, since the request lasts as long as the thread that made it.
func inhibit(_ []string, failed func(error)) (release func()) {
	const continuous, systemRequired = 0x80000000, 0x1
	released := make(chan struct{})
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		set := windows.NewLazySystemDLL("kernel32.dll").NewProc("SetThreadExecutionState")
		if before, _, err := set.Call(continuous | systemRequired); before == 0 {
			failed(err)
		}
		<-released
	}()
	return func() { close(released) }
}
