// Package web is the chat in a browser: the adapter, its page, and the
// commands that publish it and let devices in.
//
// Each device is a person with one conversation. The page receives literal,
// styled text and never markup. It polls rather than streams, since tunnels
// and proxies hold streams back.
package web

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/web/access"
	"github.com/pipe-chatops/pipe/bot/internal/chat/web/publish"
	"github.com/pipe-chatops/pipe/bot/internal/llm/providers"
	"github.com/pipe-chatops/pipe/bot/internal/mcp/secrets"
	"github.com/pipe-chatops/pipe/bot/internal/people"
	"github.com/pipe-chatops/pipe/bot/internal/store"
	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/policy"
)

// Platform is the page's name in addresses. A device's id is also its chat's.
const Platform = "web"

// Router is what the page needs of the router.
type Router interface {
	chat.Handler
	View(ctx context.Context, at chat.Address, from chat.Person, text string) (chat.Message, error)
	Yolo(at chat.Address, from chat.Person) bool
	Broadcast(ctx context.Context, message chat.Message, buttons []action.Button)
}

// Config holds the page's collaborators. All are required.
type Config struct {
	// Publish's Handler, Moved and Log are filled in by New.
	Publish publish.Config
	// Machine names the server on the page.
	Machine   string
	Retention time.Duration
	DB        *store.DB
	Router    Router
	RoleOf    func(who string) policy.Role
	Journal   func() ([]fuse.Entry, error)
	Models    *providers.Set
	Secrets   secrets.Store
	Redact    func(text string) string
	Audit     func(audit.Entry)
	Log       *slog.Logger
}

// Site is the chat.Adapter for browsers.
type Site struct {
	config     Config
	devices    access.Devices
	pairing    access.Pairing
	transcript transcript
	publisher  *publish.Publisher
	local      localDoor
	changes    changes
}

// New returns a site that listens nowhere yet. The caller must Close it.
func New(config Config) *Site {
	s := &Site{
		config: config, devices: access.Devices{DB: config.DB, RoleOf: config.RoleOf},
		transcript: transcript{db: config.DB, retention: max(config.Retention, time.Hour)},
	}
	s.publisher = &publish.Publisher{Config: config.Publish}
	s.publisher.Handler, s.publisher.Moved, s.publisher.Log = s.handler, s.announceMove, config.Log
	return s
}

// Publisher follows the registry that /web on and /web off change.
func (s *Site) Publisher() *publish.Publisher { return s.publisher }

func (s *Site) Platform() string { return Platform }

// Run publishes the page if it was on, and returns at once. Doors stay open until ctx ends.
func (s *Site) Run(ctx context.Context, _ chat.Handler) error {
	s.local.allow(ctx)
	s.publisher.Start(ctx)
	return nil
}

// Close waits until every door has closed.
func (s *Site) Close() error {
	s.publisher.Close()
	s.local.close()
	return nil
}

func (s *Site) Health() error { return s.publisher.State().Err }

// Parts never cuts: a page scrolls.
func (s *Site) Parts(message chat.Message) []chat.Message { return []chat.Message{message} }

// Send drops what is meant for a device that has been revoked.
func (s *Site) Send(ctx context.Context, to chat.Address, part chat.Message) (string, error) {
	id, err := s.transcript.add(ctx, to.Chat, "", show(part), part.Files)
	return strconv.FormatInt(id, 10), s.stored(err)
}

func (s *Site) Edit(ctx context.Context, to chat.Address, id string, part chat.Message) error {
	err := s.transcript.replace(ctx, to.Chat, id, show(part), part.Files)
	if errors.Is(err, errGone) {
		return err
	}
	return s.stored(err)
}

func (s *Site) stored(err error) error {
	if err != nil {
		return &chat.RetryError{Err: err}
	}
	s.changes.announce()
	return nil
}

// Member tells the roster about a device.
func (s *Site) Member(ctx context.Context, id string) people.Member {
	device, _ := s.devices.Get(ctx, id) // One that cannot be read is a stranger.
	return people.Member{Role: device.Role, Owner: device.Owner}
}

// AlertAddresses lists the admins' devices that could open the page now.
func (s *Site) AlertAddresses(ctx context.Context) []chat.Address {
	local, public := s.localURL() != "", s.publisher.State().URL
	if !local && public == "" {
		return nil
	}
	devices, err := s.devices.List(ctx)
	if err != nil {
		s.config.Log.Error("cannot alert the web page", "error", err)
	}
	var addresses []chat.Address
	for _, device := range devices {
		if device.Role == policy.Admin && (device.Site == "" && local || "https://"+device.Site == public) {
			addresses = append(addresses, addressOf(device))
		}
	}
	return addresses
}

func addressOf(device access.Device) chat.Address {
	return chat.Address{Platform: Platform, Chat: device.ID}
}

func personOf(device access.Device) chat.Person {
	return chat.Person{Platform: Platform, ID: device.ID, Name: device.Kind}
}
