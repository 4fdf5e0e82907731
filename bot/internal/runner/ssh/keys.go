package ssh

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// keyring is the keys offered to one server.
type keyring struct {
	signers []ssh.Signer
	// sources name where they came from, and problems what was passed over.
	sources, problems []string
}

// gatherKeys reads a hop's key files and asks its agent, which stays connected until ctx ends.
func gatherKeys(ctx context.Context, h hop) keyring {
	var ring keyring
	var named []ssh.PublicKey
	for _, file := range h.identities {
		if public := readPublic(file + ".pub"); public != nil {
			named = append(named, public)
		} else if public := readPublic(file); public != nil {
			named = append(named, public)
			continue
		}
		signer, err := readPrivate(file)
		if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
			ring.problems = append(ring.problems, file+" has a passphrase, so it works only through an agent")
			if locked.PublicKey != nil {
				named = append(named, locked.PublicKey)
			}
		} else if err == nil {
			ring.add(signer, append([]string{file + "-cert.pub"}, h.certificates...))
			ring.sources = append(ring.sources, file)
		} else if !errors.Is(err, fs.ErrNotExist) {
			ring.problems = append(ring.problems, fmt.Sprintf("%s cannot be used: %v", file, err))
		}
	}
	if h.agent == "" {
		return ring
	}
	held, err := agentKeys(ctx, h.agent)
	if err != nil {
		ring.problems = append(ring.problems, fmt.Sprintf("the agent does not answer: %v", err))
	}
	before := len(ring.signers)
	for _, signer := range held {
		if !h.identitiesOnly || slices.ContainsFunc(named, func(key ssh.PublicKey) bool { return sameKey(key, signer.PublicKey()) }) {
			ring.add(signer, h.certificates)
		}
	}
	if len(ring.signers) > before {
		ring.sources = append(ring.sources, "the agent")
	}
	return ring
}

// add offers a key, after any certificates that are for it.
func (r *keyring) add(signer ssh.Signer, certificates []string) {
	for _, file := range certificates {
		if certificate, ok := readPublic(file).(*ssh.Certificate); ok {
			if certified, err := ssh.NewCertSigner(certificate, signer); err == nil {
				r.signers = append(r.signers, certified)
			}
		}
	}
	r.signers = append(r.signers, signer)
}

// explain says why logging in as a hop's user failed, or cannot be tried.
func (r *keyring) explain(h hop) error {
	text := fmt.Sprintf("%s accepted none of the keys from %s. Add one's public half to that account's authorized_keys", h, strings.Join(r.sources, ", "))
	if len(r.signers) == 0 {
		text = fmt.Sprintf("there is no key for %s in %s or an agent, and Pipe uses no passwords. Make one with ssh-keygen", h, strings.Join(h.identities, ", "))
	}
	if len(r.problems) > 0 {
		text += " (" + strings.Join(r.problems, "; ") + ")"
	}
	return errors.New(text)
}

func agentKeys(ctx context.Context, socket string) ([]ssh.Signer, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	return agent.NewClient(conn).Signers()
}

func readPrivate(file string) (ssh.Signer, error) {
	text, err := readKeyFile(file)
	if err != nil {
		return nil, err
	}
	return ssh.ParsePrivateKey(text)
}

// readPublic returns nil unless the file holds a public key or a certificate.
func readPublic(file string) ssh.PublicKey {
	text, _ := readKeyFile(file)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(text)
	return key
}

func readKeyFile(file string) ([]byte, error) {
	if info, err := os.Stat(file); err == nil && (!info.Mode().IsRegular() || info.Size() > 1<<20) {
		return nil, errors.New("it is not a key file")
	}
	return os.ReadFile(file)
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }
