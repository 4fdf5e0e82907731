// Package tokens issues and checks the bearer tokens of outside agents.
//
// Only their SHA-256 hashes are stored. Nothing is cached, so a revocation
// from another process counts at once.
package tokens

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/store"
	"github.com/pipe-chatops/pipe/security/policy"
)

const (
	maxTokens = 100
	maxName   = 32
	prefix    = "pipe_"
)

// ErrUnknown means that a token was never issued, or has been revoked.
var ErrUnknown = errors.New("the token is unknown or revoked; make one with `pipe token add NAME`")

// Token describes a token without its value.
type Token struct {
	// ID is the name and a random suffix. A later token of the same name has
	// another, and so inherits no conversation or approval.
	ID, Name string
	Role     policy.Role
	Created  time.Time

	hash []byte
}

// Store keeps the tokens in the database.
type Store struct{ DB *store.DB }

// Add issues a token and returns its value, which cannot be had again.
func (s Store) Add(ctx context.Context, name string, role policy.Role) (string, error) {
	odd := func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune("-_.", c)
	}
	if name == "" || len(name) > maxName || strings.ContainsFunc(name, odd) {
		return "", fmt.Errorf("a token's name has 1 to %d letters, digits, dots, hyphens or underscores", maxName)
	}
	if role != policy.Admin && role != policy.Viewer {
		return "", fmt.Errorf("%q is not a role; use admin or viewer", role)
	}
	value := prefix + rand.Text() + rand.Text()
	hash := sha256.Sum256([]byte(value))
	added, err := s.DB.ExecDurably(ctx, `INSERT OR IGNORE INTO tokens SELECT ?, ?, ?, ?, ? WHERE (SELECT count(*) FROM tokens) < ?`,
		name+"#"+strings.ToLower(rand.Text()[:8]), name, role, hash[:], time.Now().Unix(), maxTokens)
	switch {
	case err != nil:
		return "", fmt.Errorf("store the token: %w", err)
	case added == 0:
		return "", fmt.Errorf("a token named %s already exists, or there are %d tokens; revoke one first", name, maxTokens)
	}
	return value, nil
}

// Revoke deletes a token.
func (s Store) Revoke(ctx context.Context, name string) error {
	deleted, err := s.DB.ExecDurably(ctx, `DELETE FROM tokens WHERE name = ?`, name)
	if err == nil && deleted == 0 {
		return fmt.Errorf("there is no token named %q; `pipe token list` shows them", name)
	}
	return err
}

// List returns the tokens by name.
func (s Store) List(ctx context.Context) ([]Token, error) {
	var all []Token
	err := s.DB.Rows(ctx, func(rows *sql.Rows) error {
		var token Token
		var created int64
		err := rows.Scan(&token.ID, &token.Name, &token.Role, &token.hash, &created)
		token.Created = time.Unix(created, 0)
		all = append(all, token)
		return err
	}, `SELECT id, name, role, sha256, created FROM tokens ORDER BY name`)
	if err != nil {
		return nil, fmt.Errorf("read the tokens: %w", err)
	}
	return all, nil
}

// Check returns the token that has the value, comparing in constant time.
func (s Store) Check(ctx context.Context, value string) (Token, error) {
	all, err := s.List(ctx)
	if err != nil {
		return Token{}, err
	}
	hash := sha256.Sum256([]byte(value))
	found, err := Token{}, ErrUnknown
	for _, token := range all {
		if subtle.ConstantTimeCompare(token.hash, hash[:]) == 1 {
			found, err = token, nil
		}
	}
	return found, err
}

// Role returns the role of the token with the id, or "" if it is gone.
func (s Store) Role(ctx context.Context, id string) (role policy.Role) {
	if s.DB.Row(ctx, `SELECT role FROM tokens WHERE id = ?`, id).Scan(&role) != nil {
		return ""
	}
	return role
}
