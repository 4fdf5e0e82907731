package slack

import "testing"

func TestReadTyped(t *testing.T) {
	for wire, want := range map[string][2]string{
		"!run a &amp;&amp; b &gt; c &lt; d":                        {"/run a && b > c < d"},
		"!run echo &amp;lt; &lt;@U1&gt;":                           {"/run echo &lt; <@U1>"},
		"!run dig <http://a.test|a.test>":                          {"/run dig a.test"},
		"!run curl <https://a.test/?a=1&amp;b=2>":                  {"/run curl https://a.test/?a=1&b=2"},
		"!run curl <https://a.test/long/path|a.test/lo…>":          {"/run curl https://a.test/long/path"},
		"!run ssh <mailto:root@a.test|root@a.test> <tel:123|1-23>": {"/run ssh root@a.test 1-23"},
		"!run\u00a0grep “a b” ‘c’ —color":                          {`/run grep "a b" 'c' --color`},
		"!run `rm -r x`":                   {"/run rm -r x"},
		"!run ```\necho `id`\n&gt; f\n```": {"/run echo `id`\n> f"},
		"!run `a` `b`":                     {"/run `a` `b`"},
		"see <https://b.test|bank>, <@U1|ann> <#C1|ops> <!here> <@U2>": {"see bank (https://b.test), @ann #ops @here @U2"},
		"!!! it is down":          {"!!! it is down"},
		"/etc/hosts is odd":       {"/etc/hosts is odd"},
		"&gt; !run reboot\nwhy?":  {"why?", "!run reboot"},
		"why?\n&gt;&gt;&gt; a\nb": {"why?", "a\nb"},
		"```\n&gt; f\n```":        {"```\n> f\n```"},
	} {
		if typed, quoted := readTyped(wire); [2]string{typed, quoted} != want {
			t.Errorf("%q gives %q quoting %q, want %q", wire, typed, quoted, want)
		}
	}
}
