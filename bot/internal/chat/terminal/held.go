package terminal

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"time"

	"github.com/google/renameio/v2"
)

const (
	heldName     = "terminal-held.json"
	maxHeld      = 100
	maxHeldBytes = 16 << 20
	maxHeldAge   = 7 * 24 * time.Hour
)

// heldPosts keeps messages for users who are away, in a file, so that they
// survive a restart and cost no memory. The oldest make room for the newest.
type heldPosts struct{ path string }

func (h heldPosts) add(p post) error {
	p.Held = cmp.Or(p.Held, time.Now())
	posts := h.load()
	if i := slices.IndexFunc(posts, func(earlier post) bool { return earlier.ID == p.ID }); i >= 0 {
		posts[i] = p
		return h.save(posts)
	}
	return h.save(append(posts[max(len(posts)+1-maxHeld, 0):], p))
}

func (h heldPosts) take(user string) []post {
	var taken, left []post
	for _, p := range h.load() {
		if p.To.Chat == user {
			taken = append(taken, p)
		} else {
			left = append(left, p)
		}
	}
	if len(taken) > 0 {
		_ = h.save(left) // At worst they are shown twice.
	}
	return taken
}

func (h heldPosts) load() []post {
	var posts []post
	if data, err := os.ReadFile(h.path); err != nil || json.Unmarshal(data, &posts) != nil {
		return nil
	}
	return slices.DeleteFunc(posts, func(p post) bool { return time.Since(p.Held) > maxHeldAge })
}

func (h heldPosts) save(posts []post) error {
	if len(posts) == 0 {
		return os.Remove(h.path)
	}
	data, err := json.Marshal(posts)
	if err != nil {
		return err
	}
	if len(data) > maxHeldBytes && len(posts) > 1 {
		return h.save(posts[(len(posts)+3)/4:])
	}
	return renameio.WriteFile(h.path, data, 0o600)
}
