package worker

// PID is the worker's process ID.
func (w *Worker) PID() int { return w.process.Pid }
