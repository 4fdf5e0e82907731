package people

import (
	"slices"
	"testing"

	"github.com/pipe-chatops/pipe/security/policy"
)

func TestRolesAndIdentities(t *testing.T) {
	roster := New([][]string{{"telegram:1", "slack:U1"}})
	roster.AddChat("telegram", []string{"1", "2", "3"}, []string{"3"})
	roster.AddChat("slack", []string{"U1"}, nil)
	roster.AddPlatform("web", func(string) Member { return Member{Role: policy.Admin, Owner: "slack:U1"} })

	for who, want := range map[string]policy.Role{
		"telegram:1": policy.Admin, "telegram:3": policy.Viewer, "telegram:4": "", "slack:1": "", "irc:1": "", "web:": "", "": "",
	} {
		if got := roster.Role(who); got != want {
			t.Errorf("Role(%q) = %q, want %q", who, got, want)
		}
	}
	for _, who := range []string{"telegram:1", "slack:U1", "web:phone"} {
		if got := roster.OtherAdmins(who); !slices.Equal(got, []string{"telegram:2"}) {
			t.Errorf("OtherAdmins(%q) = %q", who, got)
		}
	}
}
