package instance

import (
	"testing"
	"time"
)

func TestABusyMachineDoesNotTimeAGateOut(t *testing.T) {
	expired := make(chan struct{})
	k := &clock{limit: time.Millisecond, alarm: &alarm{}, expire: func() { close(expired) }, cpu: func() (time.Duration, bool) { return 0, true }}
	k.start()
	<-expired
	k.stop()
	if k.wall < wallFactor*k.limit {
		t.Errorf("a worker that got no processor time was stopped after %v", k.wall)
	}
}

func TestAClockIsNotMissedBehindAnotherOnesAlarm(t *testing.T) {
	unknown := func() (time.Duration, bool) { return 0, false }
	for _, earlier := range []time.Duration{100 * time.Millisecond, 100 * time.Hour} {
		shared, expired := &alarm{}, make(chan struct{})
		first := &clock{limit: earlier, alarm: shared, cpu: unknown, expire: func() {}}
		first.start()
		first.stop()
		second := &clock{limit: 200 * time.Millisecond, alarm: shared, cpu: unknown, expire: func() { close(expired) }}
		second.start()
		<-expired
		second.stop()
		if second.wall < second.limit {
			t.Errorf("it expired after %v", second.wall)
		}
	}
}
