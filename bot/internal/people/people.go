// Package people knows who is an admin or a viewer, and which ids belong to
// the same person. A person is named "platform:id".
package people

import (
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/policy"
)

// Member is what a platform knows of an id. The zero value is a stranger.
type Member struct {
	Role policy.Role
	// Owner is the person who let a device in. It counts as that person, so
	// nobody becomes their own second admin by pairing one.
	Owner string
}

// Roster is filled in at start-up and is then safe for concurrent use.
type Roster struct {
	platforms map[string]func(id string) Member
	admins    []string
	links     [][]string
}

// New returns a roster with nobody on it. Each link lists one person's names.
func New(links [][]string) *Roster {
	return &Roster{platforms: map[string]func(string) Member{}, links: links}
}

// AddChat admits the configured ids of a chat platform. Its admins receive
// alerts and other people's cards. An id on both lists is a viewer.
func (r *Roster) AddChat(platform string, admins, viewers []string) {
	for _, id := range admins {
		if who := platform + ":" + id; !slices.Contains(viewers, id) && !slices.Contains(r.admins, who) {
			r.admins = append(r.admins, who)
		}
	}
	r.AddPlatform(platform, func(id string) Member {
		switch {
		case slices.Contains(viewers, id):
			return Member{Role: policy.Viewer}
		case slices.Contains(admins, id):
			return Member{Role: policy.Admin}
		default:
			return Member{}
		}
	})
}

// AddPlatform admits whoever lookup knows at the time of each question.
func (r *Roster) AddPlatform(platform string, lookup func(id string) Member) {
	r.platforms[platform] = lookup
}

// Role returns the person's role today, or "" for a stranger.
func (r *Roster) Role(who string) policy.Role { return r.member(who).Role }

// Admins lists the admins that Pipe can write to first.
func (r *Roster) Admins() []string { return slices.Clone(r.admins) }

// OtherAdmins is Admins without any of the person's own ids.
func (r *Roster) OtherAdmins(who string) []string {
	return slices.DeleteFunc(r.Admins(), func(admin string) bool { return r.Same(admin, who) })
}

// Same reports whether two names belong to one person.
func (r *Roster) Same(a, b string) bool {
	a, b = r.owner(a), r.owner(b)
	return a == b || slices.ContainsFunc(r.links, func(names []string) bool {
		return slices.Contains(names, a) && slices.Contains(names, b)
	})
}

func (r *Roster) owner(who string) string {
	if owner := r.member(who).Owner; owner != "" {
		return owner
	}
	return who
}

func (r *Roster) member(who string) Member {
	platform, id, _ := strings.Cut(who, ":")
	if lookup := r.platforms[platform]; lookup != nil && id != "" {
		return lookup(id)
	}
	return Member{}
}
