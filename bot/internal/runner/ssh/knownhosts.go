package ssh

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// ChangedKeyError refuses a server that shows a key other than the one on record.
type ChangedKeyError struct {
	Host string
	// Known and Offered are fingerprints. Known is empty if the ssh config forbids accepting a first key.
	Known, Offered string
}

func (e *ChangedKeyError) Error() string {
	if e.Known == "" {
		return fmt.Sprintf("%s is not in known_hosts, and the ssh config sets StrictHostKeyChecking; it shows %s", e.Host, e.Offered)
	}
	return fmt.Sprintf("the host key of %s has changed, so it was rebuilt or another machine answers in its place; it was %s and is now %s", e.Host, e.Known, e.Offered)
}

// knownHosts is Pipe's record of servers' keys. A server that is not in it is
// held to the operator's own files, and failing those is believed once.
type knownHosts struct {
	file string

	mu sync.Mutex
	// refused holds the latest key that each server was refused for.
	refused map[string]ssh.PublicKey
}

// read returns the file's content. It needs k.mu.
func (k *knownHosts) read() ([]byte, error) {
	text, err := os.ReadFile(k.file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the known host keys cannot be read: %w", err)
	}
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	return text, nil
}

func isLineFor(line []byte, name string) bool {
	return bytes.HasPrefix(line, []byte(name+" ")) || bytes.HasPrefix(line, []byte(name+"\t"))
}

// recorded returns a server's keys in Pipe's file. It needs k.mu.
func (k *knownHosts) recorded(h hop) ([]ssh.PublicKey, error) {
	text, err := k.read()
	name := knownhosts.Normalize(h.keyName)
	var keys []ssh.PublicKey
	for line := range bytes.Lines(text) {
		if isLineFor(line, name) {
			_, _, key, _, _, err := ssh.ParseKnownHosts(line)
			if err != nil {
				return nil, fmt.Errorf("the line for %s in %s is damaged; mend or remove it", name, k.file)
			}
			keys = append(keys, key)
		}
	}
	return keys, err
}

// expected returns the keys that a server may show.
func (k *knownHosts) expected(h hop) ([]ssh.PublicKey, error) {
	k.mu.Lock()
	keys, err := k.recorded(h)
	k.mu.Unlock()
	if err != nil || len(keys) > 0 {
		return keys, err
	}
	// The library lists a host's keys only in its complaint about a wrong one.
	wrong, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	for _, file := range h.operatorFiles {
		check, err := knownhosts.New(file)
		if err != nil {
			continue
		}
		if mismatch, ok := errors.AsType[*knownhosts.KeyError](check(h.keyName, &net.TCPAddr{}, wrong)); ok {
			for _, known := range mismatch.Want {
				keys = append(keys, known.Key)
			}
		}
	}
	return keys, nil
}

// verify accepts a recorded key, or else an expected or a first one, which it records.
func (k *knownHosts) verify(h hop, expected []ssh.PublicKey, offered ssh.PublicKey) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	// Read again, since another connection may have been first.
	recorded, err := k.recorded(h)
	if err != nil {
		return err
	}
	if len(recorded) > 0 {
		expected = recorded
	}
	name := knownhosts.Normalize(h.keyName)
	if (len(expected) > 0 || h.strict) && !slices.ContainsFunc(expected, func(key ssh.PublicKey) bool { return sameKey(key, offered) }) {
		k.refused[name] = offered
		changed := &ChangedKeyError{Host: name, Offered: ssh.FingerprintSHA256(offered)}
		if len(expected) > 0 {
			changed.Known = ssh.FingerprintSHA256(expected[0])
		}
		return changed
	}
	delete(k.refused, name)
	if len(recorded) > 0 {
		return nil
	}
	if err := k.add(knownhosts.Line([]string{name}, offered)); err != nil {
		return fmt.Errorf("its host key cannot be recorded: %w", err)
	}
	return nil
}

// add needs k.mu.
func (k *knownHosts) add(line string) error {
	// An editor or a crash may have left the last line open.
	if text, _ := os.ReadFile(k.file); len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		line = "\n" + line
	}
	file, err := os.OpenFile(k.file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Close())
}

// Trusting returns the servers that were refused for the key with this
// fingerprint, and what the known_hosts file would hold with it accepted.
func (p *Pool) Trusting(fingerprint string) (hosts []string, content []byte, err error) {
	k := p.known
	k.mu.Lock()
	defer k.mu.Unlock()
	if content, err = k.read(); err != nil {
		return nil, nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(k.refused)) {
		if key := k.refused[name]; ssh.FingerprintSHA256(key) == fingerprint {
			others := slices.DeleteFunc(slices.Collect(bytes.Lines(content)), func(line []byte) bool { return isLineFor(line, name) })
			hosts, content = append(hosts, name), append(bytes.Join(others, nil), knownhosts.Line([]string{name}, key)+"\n"...)
		}
	}
	return hosts, content, nil
}

// hostKeyAlgorithms prefers the types of the expected keys, since a server
// with several would otherwise show one that looks changed.
func hostKeyAlgorithms(expected []ssh.PublicKey) []string {
	var known, others []string
	for _, algorithm := range []string{
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
	} {
		keyType := algorithm
		if strings.HasPrefix(algorithm, "rsa-") {
			keyType = ssh.KeyAlgoRSA
		}
		if slices.ContainsFunc(expected, func(key ssh.PublicKey) bool { return key.Type() == keyType }) {
			known = append(known, algorithm)
		} else {
			others = append(others, algorithm)
		}
	}
	return append(known, others...)
}
