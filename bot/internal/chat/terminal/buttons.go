package terminal

import (
	"fmt"
	"maps"
	"strings"
)

const maxButtons = 500

// buttons numbers the buttons shown in a chat. No number is used twice.
type buttons struct {
	live map[int]numbered
	last int
	// aged is the last number shown before the person's latest message. A bare
	// number up to that is more likely an answer to a question than a press.
	aged int
}

type numbered struct{ post, data string }

// offer replaces a post's buttons and returns the row that shows them.
func (b *buttons) offer(p post, st style) string {
	maps.DeleteFunc(b.live, func(number int, button numbered) bool { return button.post == p.ID || number < b.last-maxButtons })
	var row []string
	for _, button := range p.Message.Buttons {
		b.last++
		b.live[b.last] = numbered{p.ID, button.Data}
		row = append(row, st.paint(cyan, fmt.Sprintf("[%d]", b.last))+" "+clean(button.Label))
	}
	return strings.Join(row, "  ")
}

func (b *buttons) find(number int) (data string, recent bool) {
	return b.live[number].data, number > b.aged
}

func (b *buttons) age() { b.aged = b.last }
