package htmltext

import (
	"net/url"
	"strings"
	"testing"
)

var base = &url.URL{Scheme: "https", Host: "a.test", Path: "/docs/page"}

func TestConvert(t *testing.T) {
	for page, want := range map[string]string{
		"<title>T</title><style>a{}</style><script>x()</script><nav>menu</nav><p hidden>no<p>yes":   "T\n\nyes",
		"<h2> A\n <em>b</em>c <a href='#x'></a></h2>1 &lt; 2<br>next":                               "## A bc\n\n1 < 2\nnext",
		"See <a href=../x>this <code>f()</code></a>, <a href='javascript:x'>that</a><a href=y></a>": "See [this `f()`](https://a.test/x), that",
		"<ul><li><p>a</li><li>b<ol><li>c<li>d</ol><li></ul>end":                                     "- a\n\n- b\n  1. c\n  2. d\nend",
		"<pre><code>if a {\n\t<b>b</b>\n}\n</code></pre>":                                           "```\nif a {\n\tb\n}\n```",
		"<table><tr><th>k<th>v<tr><td><p>a<td><img alt=tick></table>":                               "| k | v |\n| a | [image: tick] |",
		"2<sup>32</sup> costs <del>9</del> 5":                                                       "2^32 costs ~~9~~ 5",
		"<ol start=4><li>a<li value=9>b<li>c</ol>":                                                  "4. a\n9. b\n10. c",
		"<base href=/v2/><a href=x>x</a><p hidden=until-found>an answer":                            "[x](https://a.test/v2/x)\n\nan answer",
		"<pre><button>Copy</button><div>a</div><div>b<br></div>```</pre>":                           "````\na\nb\n```\n````",
	} {
		if got, err := Convert(strings.NewReader(page), base); got != want || err != nil {
			t.Errorf("%s\ngot  %q, %v\nwant %q", page, got, err, want)
		}
	}
}

func FuzzConvert(f *testing.F) {
	f.Add("<ul><li><a href=x><table><tr><td><pre>a")
	f.Fuzz(func(t *testing.T, page string) {
		if got, err := Convert(strings.NewReader("first<p>"+page), base); err == nil && !strings.Contains(got, "first") && !strings.Contains(strings.ToLower(page), "<body") && !strings.Contains(strings.ToLower(page), "<html") {
			t.Errorf("%q lost the text before it: %q", page, got)
		}
	})
}
