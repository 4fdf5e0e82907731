package access

import (
	"crypto/rand"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/security/policy"
)

const (
	// RequestLifetime is how long a request waits for an admin, and a sign-in link for its browser.
	RequestLifetime = 5 * time.Minute
	collectWithin   = 2 * time.Minute

	maxPending   = 10
	maxPerSource = 5
	rateWindow   = 10 * time.Minute

	codeLength = 6
	// codeAlphabet has no pairs that look alike, such as 0 and O or 5 and S.
	codeAlphabet = "ACDEFHJKMNPRTUVWXY347"
)

// The reasons for which a request gets no code, or no device.
var (
	ErrTooOften = errors.New("Too many requests have come from your address. Wait 10 minutes, then try again.")
	ErrTooMany  = errors.New("Too many requests are waiting for an admin. Try again in 5 minutes.")
	ErrWaiting  = errors.New("no admin has answered yet")
	ErrDenied   = errors.New("an admin has denied it")
)

// Request is a browser's wish to be let in. Its device has a role and an owner once approved.
type Request struct {
	// Code is shown both on the page and to the admins, who compare the two.
	Code    string
	Device  Device
	Expires time.Time

	secretHash string
	denied     bool
}

func (r *Request) pending() bool { return !r.denied && r.Device.Role == "" }

// Pairing holds the requests, in memory only. The zero value is ready for use.
type Pairing struct {
	mu       sync.Mutex
	requests []*Request
	attempts []attempt
}

type attempt struct {
	source netip.Prefix
	at     time.Time
}

// Ask opens a request. The secret is for the asking page alone, which collects with it.
func (p *Pairing) Ask(site, userAgent string, from netip.Addr) (request Request, secret string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expire()
	// One IPv6 subscriber has a whole /64.
	source, _ := from.Prefix(min(from.BitLen(), 64))
	switch {
	case count(p.attempts, func(a attempt) bool { return a.source == source }) >= maxPerSource:
		return Request{}, "", ErrTooOften
	case count(p.requests, (*Request).pending) >= maxPending:
		return Request{}, "", ErrTooMany
	}
	p.attempts = append(p.attempts, attempt{source, time.Now()})
	device := describe(userAgent)
	device.Site, device.Address = site, from.String()
	request, secret = p.open(device)
	return request, secret, nil
}

// Invite returns the secret of a request that an admin on this machine has approved beforehand.
func (p *Pairing) Invite(owner string) (secret string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expire()
	_, secret = p.open(Device{Role: policy.Admin, Owner: owner})
	return secret
}

func (p *Pairing) open(device Device) (Request, string) {
	secret := rand.Text()
	request := &Request{Device: device, Expires: time.Now().Add(RequestLifetime), secretHash: hash(secret)}
	for request.Code == "" || slices.ContainsFunc(p.requests, func(r *Request) bool { return r.Code == request.Code }) {
		request.Code = randomCode()
	}
	p.requests = append(p.requests, request)
	return *request, secret
}

// Pending lists the requests that wait for an admin.
func (p *Pairing) Pending() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expire()
	var pending []Request
	for _, request := range p.requests {
		if request.pending() {
			pending = append(pending, *request)
		}
	}
	return pending
}

// Decide answers a pending request, once. An empty role denies it.
func (p *Pairing) Decide(code, owner string, role policy.Role) (Request, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expire()
	for _, request := range p.requests {
		if strings.EqualFold(request.Code, code) && request.pending() {
			request.Device.Owner, request.Device.Role, request.denied = owner, role, role == ""
			request.Expires = time.Now().Add(collectWithin)
			return *request, nil
		}
	}
	return Request{}, ErrUnknown
}

// Collect hands over an approved request's device, once.
func (p *Pairing) Collect(site, secret, userAgent string, from netip.Addr) (Device, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expire()
	wanted := hash(secret)
	i := slices.IndexFunc(p.requests, func(r *Request) bool { return r.secretHash == wanted && r.Device.Site == site })
	switch {
	case i < 0:
		return Device{}, ErrUnknown
	case p.requests[i].denied:
		return Device{}, ErrDenied
	case p.requests[i].pending():
		return Device{}, ErrWaiting
	}
	device := p.requests[i].Device
	p.requests = slices.Delete(p.requests, i, i+1)
	if invited := device.ID == ""; invited {
		browser := describe(userAgent)
		device.ID, device.Kind, device.Address = browser.ID, browser.Kind, from.String()
	}
	return device, nil
}

// Withdraw ends approvals that have not been collected, and returns their
// devices. That of a sign-in link has no id yet.
func (p *Pairing) Withdraw(named func(id string) bool) (withdrawn []Device) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expire()
	for _, request := range p.requests {
		if request.Device.Role != "" && named(request.Device.ID) {
			withdrawn = append(withdrawn, request.Device)
			request.Device.Role, request.denied = "", true
		}
	}
	return withdrawn
}

func (p *Pairing) expire() {
	p.requests = slices.DeleteFunc(p.requests, func(r *Request) bool { return !time.Now().Before(r.Expires) })
	p.attempts = slices.DeleteFunc(p.attempts, func(a attempt) bool { return time.Since(a.at) >= rateWindow })
}

func count[T any](items []T, match func(T) bool) (n int) {
	for _, item := range items {
		if match(item) {
			n++
		}
	}
	return n
}

func randomCode() string {
	var code []rune
	for len(code) < codeLength {
		for _, c := range rand.Text() {
			if strings.ContainsRune(codeAlphabet, c) {
				code = append(code, c)
			}
		}
	}
	return string(code[:codeLength])
}
