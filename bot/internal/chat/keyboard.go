package chat

import (
	"regexp"
	"strings"
	"sync"
)

// smartDash is what some keyboards make of the two hyphens of an option.
var smartDash = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`( )[—–]([a-z])`) })

// Straighten takes back the quotes, dashes and spaces that a keyboard's smart
// punctuation put in place of those that a shell understands.
func Straighten(text string) string {
	text = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "‘", "'", "’", "'", "\u00a0", " ").Replace(text)
	return smartDash().ReplaceAllString(text, "$1--$2")
}
