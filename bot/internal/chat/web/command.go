package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/web/publish"
	"github.com/pipe-chatops/pipe/security/policy"
)

// startPatience covers an image's pull or a certificate's issue.
const startPatience = 3 * time.Minute

var errUsage = errors.New("Use /web, /web on [direct DOMAIN|proxy DOMAIN|mikrus|tunnel], /web off, /web approve CODE [viewer], /web deny CODE or /web revoke DEVICE|all.")

// Command returns /web.
func (s *Site) Command() action.SlashCommand {
	return action.SlashCommand{
		Name: "web", Usage: "[on|off|approve|revoke]", Help: "Put the web page on the internet, and let devices in", AdminOnly: true, Run: s.command,
		// Revoking must not wait for a turn, nor approving cost someone their card.
		ImmediateFor: func(text string) bool {
			verb, _ := split(text)
			return verb != "on" && verb != "off"
		},
	}
}

func split(text string) (verb string, rest []string) {
	words := strings.Fields(strings.ToLower(text))
	if len(words) == 0 {
		return "", nil
	}
	return words[0], words[1:]
}

func (s *Site) command(ctx context.Context, call action.Call) (action.Reply, error) {
	actor := call.Session.Actor()
	switch verb, rest := split(call.Text); {
	case verb == "":
		return s.overview(ctx)
	case verb == "on":
		return s.turnOn(ctx, call, rest)
	case verb == "off" && len(rest) == 0:
		return s.turnOff(ctx, call), nil
	case verb == "approve" && (len(rest) == 1 || len(rest) == 2 && rest[1] == "admin"):
		return s.decide(ctx, actor, rest[0], policy.Admin)
	case verb == "approve" && len(rest) == 2 && rest[1] == "viewer":
		return s.decide(ctx, actor, rest[0], policy.Viewer)
	case verb == "deny" && len(rest) == 1:
		return s.decide(ctx, actor, rest[0], "")
	case verb == "revoke" && len(rest) == 1:
		return s.revokeNamed(ctx, actor, rest[0])
	default:
		return action.Reply{}, errUsage
	}
}

func (s *Site) turnOn(ctx context.Context, call action.Call, words []string) (action.Reply, error) {
	if call.Resume != nil {
		return s.reportStart(ctx, call, call.Resume.Outcome)
	}
	plan, err := s.publisher.Choose(ctx, words)
	if err != nil {
		s.record(call.Session.Actor().Label(), "web on", "refused")
		return action.Reply{}, err
	}
	if state := s.publisher.State(); state.Plan == plan {
		if state.Err != nil {
			s.publisher.Retry()
		}
		return s.reportStart(ctx, call, action.Outcome{Status: action.Done})
	}
	reply := call.Do(ctx, action.One(plan.Change()))
	reply.State = []byte(plan.Way)
	return reply, nil
}

func (s *Site) reportStart(ctx context.Context, call action.Call, outcome action.Outcome) (action.Reply, error) {
	if outcome.Status != action.Done {
		return action.Reply{Outcome: &outcome}, nil
	}
	call.Session.Progress("Opening the page…")
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	state := s.publisher.Await(ctx)
	switch {
	case state.Err != nil:
		return action.Reply{}, state.Err
	case state.URL == "":
		return action.Reply{Text: "The page is still starting. /web shows its address once it is up."}, nil
	}
	text := "The page is at " + state.URL + "\n\nOpen it and ask for access; the request comes here."
	switch state.Plan.Way {
	case publish.Proxy:
		text += fmt.Sprintf(" Your proxy must end TLS, pass to `http://%s`, keep the Host header and set X-Forwarded-For.", s.publisher.Settings.ProxyListen)
	case publish.Tunnel:
		text += " A new name can take a minute to resolve. It changes at each restart, and devices must then ask again."
	}
	return action.Reply{Text: text}, nil
}

func (s *Site) turnOff(ctx context.Context, call action.Call) action.Reply {
	var reply action.Reply
	if s.local.close() {
		s.record(call.Session.Actor().Label(), "close the local page", "closed")
		reply.Text = "The local page is closed. "
	}
	if s.publisher.IsOn() {
		if reply.Outcome = call.Do(ctx, action.One(publish.Plan{}.Change())).Outcome; reply.Outcome.Status != action.Done {
			return reply
		}
	}
	reply.Text += "The page is not on the internet. Devices stay paired until `/web revoke all`."
	return reply
}

// decide gives the device to the person, so that one let in from another does not belong to that.
func (s *Site) decide(ctx context.Context, actor action.Actor, code string, role policy.Role) (action.Reply, error) {
	owner := actor.Conversation.Who()
	if actor.Conversation.Platform == Platform {
		device, err := s.devices.Get(ctx, actor.Conversation.Person)
		if err != nil {
			return action.Reply{}, errSignIn
		}
		owner = device.Owner
	}
	request, err := s.pairing.Decide(code, owner, role)
	if err != nil {
		return action.Reply{}, errors.New("No request is waiting with that code: it has expired or been answered. Ask again on the page; /web lists those that wait.")
	}
	if role == "" {
		s.record(actor.Label(), "access "+describeRequest(request), "denied")
		return action.Reply{Text: fmt.Sprintf("Denied `%s`.", request.Code)}, nil
	}
	s.record(actor.Label(), "access "+describeRequest(request), "approved as "+string(role))
	return action.Reply{
		Text:    fmt.Sprintf("%s is let in as %s, under the name `%s`.", request.Device.Kind, role, request.Device.ID),
		Buttons: []action.Button{{Label: "Revoke", Command: "web revoke " + request.Device.ID}},
	}, nil
}

func (s *Site) revokeNamed(ctx context.Context, actor action.Actor, name string) (action.Reply, error) {
	name = strings.TrimPrefix(name, Platform+":")
	named := func(id string) bool { return name == "all" || name == id }
	var revoked []string
	for _, device := range s.pairing.Withdraw(named) {
		s.record(actor.Label(), "revoke "+describeDevice(device), "revoked before it signed in")
		revoked = append(revoked, cmp.Or(device.ID, "a sign-in link"))
	}
	devices, err := s.devices.List(ctx)
	for _, device := range devices {
		if named(device.ID) {
			err = errors.Join(err, s.revoke(ctx, actor.Label(), device))
			revoked = append(revoked, device.ID)
		}
	}
	if err == nil && len(revoked) == 0 {
		err = errors.New("There is no such device. /web lists them.")
	}
	return action.Reply{Text: "Revoked: " + strings.Join(revoked, ", ") + "."}, err
}

// Status says in a line where the page is, or is empty while it is off.
func (s *Site) Status() string {
	state := s.publisher.State()
	public := state.URL
	if state.Err != nil {
		public = "⚠ " + strings.ReplaceAll(state.Err.Error(), "\n", " ")
	}
	if state.Plan.Way != "" {
		public = fmt.Sprintf("%s (%s)", cmp.Or(public, "starting"), state.Plan.Way)
	}
	return strings.Join(slices.DeleteFunc([]string{public, s.localURL()}, func(place string) bool { return place == "" }), " and ")
}

func (s *Site) overview(ctx context.Context) (action.Reply, error) {
	lines := []string{"**The web page:** " + cmp.Or(s.Status(), "off. `/web on` puts it on the internet, and `pipe web` opens it on the server."), ""}
	for _, request := range s.pairing.Pending() {
		lines = append(lines, fmt.Sprintf("- Waiting: %s, from %s. `/web approve %s`", request.Device.Kind, request.Device.Address, request.Code))
	}
	devices, err := s.devices.List(ctx)
	for _, d := range devices {
		lines = append(lines, fmt.Sprintf("- `%s`: %s, %s, let in by `%s` at %s, last used %s",
			d.ID, d.Kind, cmp.Or(d.Role, "no rights"), d.Owner, cmp.Or(d.Site, "localhost"), d.Used.Format("Jan 2")))
	}
	return action.Reply{Text: strings.Join(lines, "\n")}, err
}

func (s *Site) announceMove(ctx context.Context, url string) {
	message := chat.Say("The tunnel has started again, so the web page has moved to " + url + "\nDevices must ask for access there again.")
	message.Purpose = chat.Alert
	s.config.Router.Broadcast(ctx, message, nil)
}
