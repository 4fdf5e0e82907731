package chat

import "testing"

func TestVisible(t *testing.T) {
	for text, want := range map[string]string{
		"ls -l\nzażółć 日本 🙂":    "ls -l\nzażółć 日本 🙂",
		"rm x\rls\x1b[2K\t\x7f": `rm x\x0dls\x1b[2K\x09\x7f`,
		"a\u202eb\u2066\u2028":  `a\u202eb\u2066\u2028`,
		"a\u200b\u00a0\u00adb":  `a\u200b\u00a0\u00adb`,
		"\u3164\u2800\ufe0f":    `\u3164\u2800\ufe0f`,
		"tag\U000e0041":         `tag\U000e0041`,
		"bad\xff\xc3 \ufffd":    `bad\xff\xc3 ` + "\ufffd",
	} {
		if got := Visible(text); got != want {
			t.Errorf("Visible(%q) = %q, want %q", text, got, want)
		}
	}
}
