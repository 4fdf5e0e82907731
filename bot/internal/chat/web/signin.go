package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/web/access"
	"github.com/pipe-chatops/pipe/security/audit"
)

// cookieLifetime is the longest that browsers allow. Pipe itself ends an unused device.
const cookieLifetime = 400 * 24 * time.Hour

var errSignIn = refusal{http.StatusUnauthorized, "This device is not signed in."}

// cookie is Lax so that a link from a chat opens signed in; every change is a
// POST with an Origin. Its prefix keeps other subdomains from planting one.
func (v *visit) cookie(token string) *http.Cookie {
	cookie := &http.Cookie{
		Name: "__Host-pipe", Value: token, Path: "/", MaxAge: int(cookieLifetime.Seconds()),
		HttpOnly: true, Secure: true, SameSite: http.SameSiteLaxMode,
	}
	if v.door.Host == "" {
		cookie.Name = "pipe-device"
	}
	return cookie
}

func (v *visit) signIn() error {
	cookie, err := v.r.Cookie(v.cookie("").Name)
	if err != nil {
		return errSignIn
	}
	if v.device, err = v.devices.Admit(v.r.Context(), v.door.Host, cookie.Value); errors.Is(err, access.ErrUnknown) {
		return errSignIn
	}
	return err
}

func (v *visit) askToPair() error {
	request, secret, err := v.pairing.Ask(v.door.Host, v.r.UserAgent(), v.door.Client(v.r))
	if err != nil {
		return refuse(http.StatusTooManyRequests, err.Error())
	}
	v.record(Platform+":visitor", "access "+describeRequest(request), "requested")
	v.config.Router.Broadcast(context.WithoutCancel(v.r.Context()), chat.Message{Purpose: chat.Alert, Blocks: []chat.Block{
		chat.Heading("A browser asks for access to Pipe"),
		chat.Code(request.Code),
		chat.Text(fmt.Sprintf("%s, from %s.\nApprove only if your own screen shows this code: the device will act as you. Open for %.0f minutes.",
			request.Device.Kind, request.Device.Address, access.RequestLifetime.Minutes())),
	}}, []action.Button{
		{Label: "Approve", Command: "web approve " + request.Code},
		{Label: "Approve as viewer", Command: "web approve " + request.Code + " viewer"},
		{Label: "Deny", Command: "web deny " + request.Code},
	})
	return answer(v, struct {
		Code    string  `json:"code"`
		Secret  string  `json:"secret"`
		Seconds float64 `json:"seconds"`
	}{request.Code, secret, access.RequestLifetime.Seconds()})
}

// collect is the only place where a token leaves Pipe.
func (v *visit) collect() error {
	body, err := read[struct{ Secret string }](v, smallBody)
	if err != nil {
		return err
	}
	type progress struct {
		State string `json:"state"`
	}
	device, err := v.pairing.Collect(v.door.Host, body.Secret, v.r.UserAgent(), v.door.Client(v.r))
	switch {
	case errors.Is(err, access.ErrWaiting):
		return answer(v, progress{"waiting"})
	case errors.Is(err, access.ErrDenied):
		return answer(v, progress{"denied"})
	case err != nil:
		return answer(v, progress{"expired"})
	}
	token, err := v.devices.Add(v.r.Context(), device)
	if err != nil {
		return err
	}
	v.record(device.Owner, "sign in "+describeDevice(device), string(device.Role))
	http.SetCookie(v.w, v.cookie(token))
	return answer(v, progress{"approved"})
}

func (v *visit) signOut() error {
	if err := v.revoke(v.r.Context(), v.actor().Label(), v.device); err != nil {
		return err
	}
	cookie := v.cookie("")
	cookie.MaxAge = -1
	http.SetCookie(v.w, cookie)
	return answer(v, struct{}{})
}

// revoke ends a device, its open tabs and the work that it has under way.
func (s *Site) revoke(ctx context.Context, by string, device access.Device) error {
	// The device may be revoking itself, and must not stop that.
	ctx = context.WithoutCancel(ctx)
	s.config.Router.Message(ctx, chat.Incoming{At: addressOf(device), From: personOf(device), Text: "/stop"})
	if err := s.devices.Remove(ctx, device.ID); err != nil {
		return fmt.Errorf("%s could not be revoked: %w", device.ID, err)
	}
	s.changes.announce()
	s.record(by, "revoke "+describeDevice(device), "revoked")
	return nil
}

func (s *Site) record(by, what, result string) {
	s.config.Audit(audit.Entry{Actor: by, Kind: "WEB", What: what, Result: result})
}

func describeRequest(request access.Request) string {
	return "code " + request.Code + " for " + describeDevice(request.Device)
}

func describeDevice(device access.Device) string {
	return fmt.Sprintf("%s (%s, from %s)", device.ID, device.Kind, device.Address)
}
