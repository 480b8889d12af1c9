package proc

import "os"

// Legacy is what this process leaves to the [Successor] in a released group's keeper.
type Legacy struct {
	File *os.File
	Data []byte
}

// Successor carries on, in a keeper, what this process did for a group that it has released. It returns
// when the group has ended.
type Successor func(Legacy)

// Release lets the group run on after this process has ended. From then on its output is thrown away,
// and [Group.Stop] does nothing.
func (g *Group) Release() (err error) {
	g.stop.Do(func() {
		if !g.Running() {
			return
		}
		var outputs []*os.File
		for _, p := range g.streams.outputs {
			outputs = append(outputs, p.file)
		}
		release := func(legacy *Legacy) error { return g.tree.release(outputs, legacy) }
		if g.onRelease == nil {
			err = release(nil)
			return
		}
		err = g.onRelease(release)
	})
	return err
}

// OnRelease has [Group.Release] go through f, which calls release with the legacy. Call it before the group is shared.
func (g *Group) OnRelease(f func(release func(*Legacy) error) error) { g.onRelease = f }
