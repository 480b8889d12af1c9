package core

import (
	"cmp"
	"os"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
)

// Options set up a [Host]. The zero value works in the current directory, with the user's settings.
//
// With both Provider and Config set, and no Project, the host is isolated: it needs no home folder, takes
// none of the user's instructions, rules, content or plugins from there, and stores nothing there. Its
// sessions are in memory, and its other state is in a temporary folder that [Host.Close] removes.
type Options struct {
	// Project defaults to the one that holds Dir. To have a host with its own provider and settings use
	// the user's home all the same, pass what [project.Find] returns.
	Project *project.Project
	// Dir is the working directory when Project is nil. It defaults to the process's.
	Dir string
	// Config defaults to the user's and the project's files, and the KCODE_* variables of Environ.
	Config *config.Config
	// Reconfigure, if set, gives the settings anew for [Host.Reload].
	Reconfigure func() (*config.Config, error)
	// Environ is where keys are looked up and, less those, what commands get. Nil means the process's.
	Environ []string
	// Source names the front end in events. It defaults to "embedder".
	Source string
	// UI answers questions. With none, a call that needs approval is denied.
	UI UI
	// Provider, if set, answers every request in place of the configured services.
	Provider model.Provider
	// Tools are offered beside the built-in ones.
	Tools []tool.Tool
	// ToolNames, unless nil, lists the only tools that the model has, by name or by a glob such as "fs_*".
	// It binds subagents and scripts too. An empty list leaves it none.
	ToolNames []string
	// SystemPrompt, if set, takes the place of kcode's own instructions to the model. The working directory,
	// the skills and the project's instruction files still follow it.
	SystemPrompt string
	// KeepJob, if set, has [Host.Close] leave the commands in the background running, and is told of each,
	// with its processes where the system can tell. One that is confined stays so.
	KeepJob func(command string, pids []int)
	// SessionsInMemory keeps conversations off the disk. They can be listed and opened again until the host closes.
	SessionsInMemory bool
}

// applyDefaults fills in the options that were left out, and opens the store of sessions. Whatever it
// makes on disk, [Host.Close] removes.
func (h *Host) applyDefaults() (err error) {
	o := &h.opts
	o.Source = cmp.Or(o.Source, "embedder")
	if o.Environ == nil {
		o.Environ = os.Environ()
	}
	isolated := o.Project == nil && o.Provider != nil && o.Config != nil
	if isolated || o.SessionsInMemory {
		if h.scratch, err = os.MkdirTemp("", "kcode-host-"); err != nil {
			return err
		}
	}
	switch {
	case isolated:
		o.Project, err = project.Isolated(o.Dir, h.scratch)
	case o.Project == nil:
		o.Project, err = project.Find(o.Dir, "")
	}
	if err != nil {
		return err
	}
	h.store = logstore.NewStore(o.Project)
	if h.scratch != "" {
		h.store = logstore.NewMemoryStore(h.scratch)
	}
	if o.Config == nil {
		o.Config, _, err = config.Load(o.Project, &config.Options{Environ: o.Environ})
	}
	return err
}
