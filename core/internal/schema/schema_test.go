package schema

import "testing"

func TestAPriceFitsAStepOfOneCent(t *testing.T) {
	s, err := Compile([]byte(`{"properties":{"prices":{"items":{"multipleOf":0.01}},"pairs":{"multipleOf":2}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for text, fits := range map[string]bool{`{"prices":[19.99,0.07],"pairs":4}`: true, `{"pairs":3}`: false} {
		if err := s.Validate([]byte(text)); (err == nil) != fits {
			t.Errorf("%s: %v", text, err)
		}
	}
}
