package access

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/store/storetest"
	"github.com/pipe-chatops/pipe/security/policy"
)

const (
	site   = "pipe.test"
	owner  = "telegram:1"
	iPhone = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Version/18.0 Mobile/15E148 Safari/604.1"
)

func expect(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func ask(p *Pairing, from string) (Request, string, error) {
	return p.Ask(site, iPhone, netip.MustParseAddr(from))
}

func TestOnlyTheAskingPageCollectsAndOnlyOnce(t *testing.T) {
	var p Pairing
	request, secret, err := ask(&p, "192.0.2.1")
	expect(t, "ask", err, nil)
	if !regexp.MustCompile(`^[^01258BGILOQSZ]{6}$`).MatchString(request.Code) || request.Device.Kind != "Safari on iPhone" {
		t.Errorf("got %+v", request)
	}
	collect := func(site, secret string) error {
		_, err := p.Collect(site, secret, "", netip.Addr{})
		return err
	}
	expect(t, "before the decision", collect(site, secret), ErrWaiting)
	_, err = p.Decide(strings.ToLower(request.Code), owner, policy.Viewer)
	expect(t, "approve", err, nil)
	_, err = p.Decide(request.Code, owner, policy.Admin)
	expect(t, "a second decision", err, ErrUnknown)
	expect(t, "the code as the secret", collect(site, request.Code), ErrUnknown)
	expect(t, "another site", collect("", secret), ErrUnknown)
	expect(t, "collect", collect(site, secret), nil)
	expect(t, "collect again", collect(site, secret), ErrUnknown)

	link := p.Invite(owner)
	expect(t, "a local link at the public site", collect(site, link), ErrUnknown)
	p.Withdraw(func(string) bool { return true })
	expect(t, "a withdrawn link", collect("", link), ErrDenied)
}

func TestRequestsAndApprovalsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Pairing
		late, _, _ := ask(&p, "192.0.2.1")
		timely, secret, _ := ask(&p, "192.0.2.1")
		time.Sleep(5*time.Minute - time.Second)
		_, err := p.Decide(timely.Code, owner, policy.Admin)
		expect(t, "just in time", err, nil)
		time.Sleep(time.Second)
		_, err = p.Decide(late.Code, owner, policy.Admin)
		expect(t, "after 5 minutes", err, ErrUnknown)
		time.Sleep(2*time.Minute - time.Second)
		_, err = p.Collect(site, secret, "", netip.Addr{})
		expect(t, "uncollected for 2 minutes", err, ErrUnknown)
	})
}

func TestLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Pairing
		for i := range 5 {
			_, _, err := ask(&p, fmt.Sprintf("2001:db8::%d", i))
			expect(t, "one of the first five", err, nil)
		}
		_, _, err := ask(&p, "2001:db8::99")
		expect(t, "a sixth from one /64", err, ErrTooOften)
		for i := range 5 {
			_, _, err := ask(&p, fmt.Sprintf("192.0.2.%d", i))
			expect(t, "another source", err, nil)
		}
		_, _, err = ask(&p, "192.0.2.99")
		expect(t, "an eleventh", err, ErrTooMany)
		time.Sleep(9 * time.Minute)
		_, _, err = ask(&p, "2001:db8::1")
		expect(t, "within the window", err, ErrTooOften)
		time.Sleep(time.Minute)
		_, _, err = ask(&p, "2001:db8::1")
		expect(t, "after the window", err, nil)
	})
}

func TestDeviceFollowsItsOwnerAndExpires(t *testing.T) {
	ctx, role := t.Context(), policy.Admin
	devices := Devices{DB: storetest.Open(t), RoleOf: func(string) policy.Role { return role }}
	token, err := devices.Add(ctx, Device{ID: "d", Site: site, Role: policy.Admin, Owner: owner})
	expect(t, "add", err, nil)
	_, err = devices.Admit(ctx, "other.test", token)
	expect(t, "another site", err, ErrUnknown)
	for _, role = range []policy.Role{"", policy.Viewer, policy.Admin} {
		if device, err := devices.Admit(ctx, site, token); device.Role != role || (err == nil) != (role != "") {
			t.Errorf("an owner who is %q gave %q, %v", role, device.Role, err)
		}
	}
	age := func(days int) error {
		_, err := devices.DB.Exec(ctx, `UPDATE web_devices SET used = used - ?`, days*24*3600)
		expect(t, "age", err, nil)
		_, err = devices.Admit(ctx, site, token)
		return err
	}
	expect(t, "after 29 days", age(29), nil)
	expect(t, "29 days after that visit", age(29), nil)
	expect(t, "after 30 days", age(30), ErrUnknown)
}
