package echo

import "testing"

func TestEachServersWayOfEscapingIsFound(t *testing.T) {
	const secret = `a+b/c= "ö😀\`
	for _, echoed := range []string{
		secret,
		`a+b/c= \"\u00f6\ud83d\ude00\\`,
		`a\u002Bb\/c\u003d \u0022ö😀\\`,
		`a%2bb/c%3D+%22%C3%B6%f0%9f%98%80%5C`,
		`a&#43;b&#x2F;c&#061; &quot;&ouml;😀\`,
	} {
		if got := Pattern(secret).ReplaceAllString("<"+echoed+">", ""); got != "<>" {
			t.Errorf("%s is left of %s", got, echoed)
		}
	}
	if Pattern(secret).MatchString(`a-b/c= "ö😀\`) {
		t.Error("another text is taken for the secret")
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("a\xff(\n%")
	f.Fuzz(func(t *testing.T, secret string) {
		if !Pattern(secret).MatchString(secret) {
			t.Fatalf("%q is not found", secret)
		}
	})
}
