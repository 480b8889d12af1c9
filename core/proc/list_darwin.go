package proc

import "golang.org/x/sys/unix"

func processes() (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // without the list, the first group is still reached
	for _, p := range all {
		pids = append(pids, int(p.Proc.P_pid))
	}
	return pids
}
