package classify

import (
	"fmt"
	"strings"
)

// maxOpeners bounds the constructs that may nest, however they are closed.
// Quoted closers can fool a count of depth, but not a count of openers.
const maxOpeners = 2048

// exceedsLimits says why a text is too big to parse, or returns "". The parser
// recurses without limit, and a stack overflow cannot be recovered from.
func exceedsLimits(text string) string {
	if len(text) > maxCommandBytes {
		return fmt.Sprintf("The command is longer than %d KiB. Write the content to a file, or split the command.", maxCommandBytes>>10)
	}
	if len(text) <= maxNesting {
		return ""
	}
	if depth, openers := nesting(text); depth > maxNesting || openers > maxOpeners {
		return fmt.Sprintf("The command is nested more than %d deep, or holds more than %d brackets and blocks. Split it into simpler commands.", maxNesting, maxOpeners)
	}
	return ""
}

// nesting estimates a script's depth from its brackets and keywords.
func nesting(text string) (deepest, openers int) {
	depth := 0
	step := func(open bool) {
		if open {
			depth++
			openers++
		} else if depth > 0 {
			depth--
		}
		deepest = max(deepest, depth)
	}
	start := 0
	for i := range len(text) + 1 {
		if i < len(text) && text[i] >= 'a' && text[i] <= 'z' {
			continue
		}
		switch text[start:i] {
		case "if", "do", "case":
			step(true)
		case "fi", "done", "esac":
			step(false)
		case "time", "coproc", "function", "while", "until", "elif":
			openers++
		}
		start = i + 1
		switch {
		case i == len(text):
		case strings.IndexByte("({[", text[i]) >= 0:
			step(true)
		case strings.IndexByte(")}]", text[i]) >= 0:
			step(false)
		case text[i] == '!':
			openers++
		}
	}
	return deepest, openers
}
