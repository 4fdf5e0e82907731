package terminal

import (
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

// rememberPosts is how many messages the view can show edits of as a difference.
const rememberPosts = 50

// screen takes text that is already rendered and safe.
type screen interface {
	print(text string)
	// showProgress replaces the progress shown last, unless the screen cannot
	// rewrite and so reports the lines as lasting.
	showProgress(lines []string) (lasting bool)
	// keepProgress leaves the progress shown last where it is.
	keepProgress()
}

// view decides what to print. A terminal cannot edit what has scrolled away,
// so of an edited message it prints the parts that are new.
type view struct {
	screen  screen
	style   style
	buttons buttons
	// lasting holds what is permanently on the screen, oldest first, and live
	// the progress that may yet be rewritten.
	lasting []printed
	live    printed
}

type printed struct {
	id    string
	parts []string
}

func newView(s screen, st style) *view {
	return &view{screen: s, style: st, buttons: buttons{live: map[int]numbered{}}}
}

func (v *view) show(p post) {
	if p.Message.Purpose == chat.Progress {
		v.showProgress(p)
		return
	}
	v.settle()
	now := printed{id: p.ID}
	for _, block := range p.Message.Blocks {
		now.parts = append(now.parts, v.style.block(block, p.Message))
	}
	parts := v.unseen(now)
	v.remember(now)
	for _, file := range p.Message.Files {
		if path, err := saveFile(file); err != nil {
			parts = append(parts, clean(file.Name+" could not be saved: "+err.Error()))
		} else {
			parts = append(parts, "Saved "+clean(path))
		}
	}
	parts = slices.DeleteFunc(append(parts, v.buttons.offer(p, v.style)), func(part string) bool { return part == "" })
	if len(parts) == 0 {
		return
	}
	if !p.Held.IsZero() {
		parts = slices.Insert(parts, 0, v.style.paint(dim, "While you were away, "+p.Held.Local().Format("Mon 15:04")+":"))
	}
	v.screen.print(strings.Join(parts, "\n"))
}

func (v *view) showProgress(p post) {
	if v.live.id != p.ID {
		v.settle()
	}
	v.live = printed{p.ID, strings.Split(strings.TrimRight(clean(p.Message.Plain()), "\n"), "\n")}
	lines := v.unseen(v.live)
	for i, line := range lines {
		lines[i] = v.style.paint(dim, "  "+line)
	}
	if v.screen.showProgress(lines) {
		v.settle()
	}
}

// settle makes the live progress permanent, before anything is printed below it.
func (v *view) settle() {
	if v.live.id != "" {
		v.remember(v.live)
		v.live = printed{}
		v.screen.keepProgress()
	}
}

// note prints a remark of the client's own.
func (v *view) note(text string) {
	v.settle()
	v.screen.print(v.style.paint(yellow, clean(text)))
}

func (v *view) unseen(now printed) (fresh []string) {
	var before []string
	if i := slices.IndexFunc(v.lasting, func(p printed) bool { return p.id == now.id }); i >= 0 {
		before = slices.Clone(v.lasting[i].parts)
	}
	for _, part := range now.parts {
		if i := slices.Index(before, part); i >= 0 {
			before = slices.Delete(before, i, i+1)
		} else {
			fresh = append(fresh, part)
		}
	}
	return fresh
}

func (v *view) remember(now printed) {
	v.lasting = append(slices.DeleteFunc(v.lasting, func(p printed) bool { return p.id == now.id }), now)
	v.lasting = slices.Delete(v.lasting, 0, max(len(v.lasting)-rememberPosts, 0))
}
