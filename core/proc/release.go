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
		var legacy *Legacy
		if g.bequeath != nil {
			legacy = g.bequeath()
		}
		err = g.tree.release(outputs, legacy)
	})
	return err
}

// OnRelease sets the function with which [Group.Release] gets its legacy. Call it before the group is shared.
func (g *Group) OnRelease(bequeath func() *Legacy) { g.bequeath = bequeath }
