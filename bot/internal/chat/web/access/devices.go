// Package access decides which browsers may use the web page.
//
// A device holds a random token, of which only the hash is kept. The token is
// good at one site, and never for more than the person who let it in may do.
package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/store"
	"github.com/pipe-chatops/pipe/security/policy"
)

const (
	// unusedLimit is how long a device lasts without a visit.
	unusedLimit = 30 * 24 * time.Hour
	// touchEvery spares the disk a write for each request.
	touchEvery = time.Hour
	maxDevices = 50
)

// ErrUnknown means that a device or a request does not exist, or no longer.
var ErrUnknown = errors.New("unknown")

// Device is a browser that has been let in.
type Device struct {
	ID string
	// Site is the public host at which it was let in, or empty for this machine.
	Site string
	Role policy.Role
	// Owner is the person who let it in, as in "telegram:123".
	Owner string
	// Kind reads as in "Firefox on Linux"; Address is where it asked from.
	Kind, Address string
	Used          time.Time
}

// Devices keeps the devices.
type Devices struct {
	DB *store.DB
	// RoleOf returns an owner's role today.
	RoleOf func(who string) policy.Role
}

// Add stores a device and returns its token. Those that have expired go, and
// if there are too many, those unused for longest.
func (d Devices) Add(ctx context.Context, device Device) (token string, err error) {
	token = rand.Text() + rand.Text()
	_, err = d.DB.Exec(ctx, `DELETE FROM web_devices WHERE used <= ? OR id NOT IN (SELECT id FROM web_devices ORDER BY used DESC LIMIT ?)`, cutoff(), maxDevices-1)
	if err == nil {
		_, err = d.DB.Exec(ctx, `INSERT INTO web_devices (id, sha256, site, role, owner, kind, address, used) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
			device.ID, hash(token), device.Site, device.Role, device.Owner, device.Kind, device.Address, time.Now().Unix())
	}
	if err != nil {
		return "", fmt.Errorf("store the device: %w", err)
	}
	return token, nil
}

// Admit returns the device that holds the token, and counts the visit.
func (d Devices) Admit(ctx context.Context, site, token string) (Device, error) {
	device, err := d.one(ctx, `sha256 = ?`, hash(token))
	if err != nil {
		return Device{}, err
	}
	if device.Site != site || device.Role == "" {
		return Device{}, ErrUnknown
	}
	if time.Since(device.Used) > touchEvery {
		// A full disk must not lock out the admin who would free it.
		_, _ = d.DB.Exec(ctx, `UPDATE web_devices SET used = ? WHERE id = ?`, time.Now().Unix(), device.ID)
	}
	return device, nil
}

// Get returns a device by its id.
func (d Devices) Get(ctx context.Context, id string) (Device, error) {
	return d.one(ctx, `id = ?`, id)
}

// List returns the devices, the most recently used first.
func (d Devices) List(ctx context.Context) ([]Device, error) {
	return d.find(ctx, `id != ?`, "")
}

// Remove forgets a device and what its page showed.
func (d Devices) Remove(ctx context.Context, id string) error {
	_, err := d.DB.ExecDurably(ctx, `DELETE FROM web_devices WHERE id = ?`, id)
	return err
}

func (d Devices) one(ctx context.Context, condition, value string) (Device, error) {
	found, err := d.find(ctx, condition, value)
	if err != nil {
		return Device{}, err
	}
	if len(found) == 0 {
		return Device{}, ErrUnknown
	}
	return found[0], nil
}

// find lowers each device's role to its owner's, which may be none.
func (d Devices) find(ctx context.Context, condition, value string) ([]Device, error) {
	var found []Device
	err := d.DB.Rows(ctx, func(rows *sql.Rows) error {
		var (
			device Device
			used   int64
		)
		err := rows.Scan(&device.ID, &device.Site, &device.Role, &device.Owner, &device.Kind, &device.Address, &used)
		device.Used = time.Unix(used, 0)
		found = append(found, device)
		return err
	}, `SELECT id, site, role, owner, kind, address, used FROM web_devices WHERE `+condition+` AND used > ? ORDER BY used DESC`, value, cutoff())
	if err != nil {
		return nil, fmt.Errorf("read the devices: %w", err)
	}
	for i, device := range found {
		if role := d.RoleOf(device.Owner); role != policy.Admin {
			found[i].Role = role
		}
	}
	return found, nil
}

func cutoff() int64 { return time.Now().Add(-unusedLimit).Unix() }

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
