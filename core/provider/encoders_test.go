package provider

import (
	"runtime"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/model"
)

func TestASessionHasItsEncoderBackAndSharesItWithNobody(t *testing.T) {
	var es encoders
	req := &model.Request{Session: "a"}
	first, giveBack := es.borrow(req)
	if meanwhile, _ := es.borrow(req); meanwhile == first {
		t.Error("two requests have one encoder")
	}
	giveBack()
	for _, other := range []*model.Request{{Session: "b"}, {Session: "a", Aside: true}} {
		if got, _ := es.borrow(other); got == first {
			t.Errorf("%+v took the session's encoder", other)
		}
	}
	if again, _ := es.borrow(req); again != first {
		t.Error("the session got another encoder")
	}
}

func TestNothingIsKeptOfAnEndedSession(t *testing.T) {
	var es encoders
	_, giveBack := es.borrow(&model.Request{Session: "a"})
	giveBack()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		runtime.GC()
		if _, kept := es.bySession.Load("a"); !kept {
			return
		}
	}
	t.Error("the session is still known")
}
