//go:build linux && !race

package worker

const raceDetector = false
