package slack

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

var (
	brackets = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<[^<>]*>`) })
	bang     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[!/]([\pL][\pL\d_-]*)(\s|$)`) })
)

func firstWord(text string) string { return text[:strings.IndexFunc(text+" ", unicode.IsSpace)] }

// stripMention removes the bot's name from the start or the end of a message.
func stripMention(text, me string) (rest string, mentioned bool) {
	text = strings.TrimSpace(text)
	rest = text
	for _, at := range brackets().FindAllStringIndex(text, -1) {
		if id, _, _ := strings.Cut(text[at[0]+1:at[1]-1], "|"); id == "@"+me {
			mentioned = true
			if at[0] == 0 {
				return strings.TrimSpace(strings.TrimLeft(text[at[1]:], ",:")), true
			}
			if at[1] == len(text) {
				rest = strings.TrimSpace(text[:at[0]])
			}
		}
	}
	return rest, mentioned
}

// readTyped recovers what the person typed, with "!name" as "/name", and sets
// apart the lines that they quoted.
func readTyped(text string) (typed, quoted string) {
	text = strings.TrimSpace(chat.Straighten(unwrap(text)))
	if command := bang().FindStringSubmatch(text); command != nil {
		arguments := stripCodeMarks(strings.TrimSpace(text[len(command[0]):]))
		return strings.TrimSpace("/" + command[1] + " " + arguments), ""
	}
	var own, others strings.Builder
	var fenced, restQuoted bool
	for line := range strings.Lines(text) {
		if restQuoted || !fenced && strings.HasPrefix(line, ">") {
			restQuoted = restQuoted || strings.HasPrefix(line, ">>>")
			others.WriteString(strings.TrimLeft(line, "> "))
			continue
		}
		fenced = fenced != (strings.Count(line, "```")%2 == 1)
		own.WriteString(line)
	}
	return strings.TrimSpace(own.String()), strings.TrimSpace(others.String())
}

// stripCodeMarks unwraps arguments that are formatted as code. To a shell the
// marks would mean "run the output of this".
func stripCodeMarks(text string) string {
	for _, mark := range []string{"```", "`"} {
		inner, opens := strings.CutPrefix(text, mark)
		if inner, closes := strings.CutSuffix(inner, mark); opens && closes && !strings.Contains(inner, mark) {
			return strings.TrimSpace(inner)
		}
	}
	return text
}

// unwrap undoes Slack's encoding: brackets first, then entities, once.
func unwrap(text string) string {
	text = brackets().ReplaceAllStringFunc(text, func(bracket string) string {
		target, label, _ := strings.Cut(bracket[1:len(bracket)-1], "|")
		_, bare, _ := strings.Cut(target, ":")
		switch {
		case strings.HasPrefix(target, "!") && label == "":
			return "@" + target[1:]
		case label == "":
			return target
		case strings.HasPrefix(target, "@"), strings.HasPrefix(target, "#"):
			return target[:1] + label
		case strings.HasPrefix(target, "!"), strings.HasPrefix(target, "tel:"), label == target, label == strings.TrimPrefix(bare, "//"):
			return label
		case strings.HasPrefix(strings.TrimPrefix(bare, "//"), strings.TrimSuffix(label, "…")):
			return target // a pasted address, which Slack abridged for display
		}
		return label + " (" + target + ")"
	})
	return strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace(text)
}
