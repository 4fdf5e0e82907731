package router

import (
	"slices"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/people"
)

func TestAlertsGoToAdminsAndTheAlertChannel(t *testing.T) {
	roster := people.New(nil)
	roster.AddChat("telegram", []string{"1"}, []string{"2"})
	roster.AddChat("slack", []string{"U1"}, nil)
	r := New(Config{People: roster})
	channel := chat.Address{Platform: "slack", Chat: "C1"}
	r.AlertIn(channel)
	if got := r.AdminAddresses(); !slices.Equal(got, []chat.Address{{Platform: "telegram", Chat: "1"}, {Platform: "slack", Chat: "U1"}, channel}) {
		t.Errorf("alerts go to %v", got)
	}
}
