package action

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestClipKeepsBothEndsWithinTheLimit(t *testing.T) {
	text := "start" + strings.Repeat("żó\xff", 5000) + "end"
	got := Clip(text, 200)
	if !utf8.ValidString(got) || utf8.RuneCountInString(got) > 200 {
		t.Errorf("got %d characters: %q", utf8.RuneCountInString(got), got)
	}
	if !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "end") || !strings.Contains(got, "left out") {
		t.Errorf("got %q", got)
	}
	if got := Clip("żółw", 4); got != "żółw" {
		t.Errorf("text at the limit became %q", got)
	}
	if got := Clip("żółw", 2); got != "żó" {
		t.Errorf("a tiny limit gave %q", got)
	}
}

func TestAnActionHasExactlyOneKind(t *testing.T) {
	if got := (Action{Command: &Command{}}).Kind(); got != KindCommand {
		t.Errorf("a command is %q", got)
	}
	if got := (Action{ReadFile: &ReadFile{}, WriteFile: &WriteFile{}}).Kind(); got != "" {
		t.Errorf("a read and a write together are %q", got)
	}
}
