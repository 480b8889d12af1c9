//go:build linux && race

package worker

// raceDetector says that the process holds shadow memory several times the size of its heap.
const raceDetector = true
