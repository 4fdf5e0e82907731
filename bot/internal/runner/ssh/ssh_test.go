package ssh

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/pipe-chatops/pipe/bot/internal/runner/ssh/sshtest"
)

type fixture struct {
	*testing.T
	home string
	key  ssh.Signer
	pool *Pool
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	home, err := os.MkdirTemp("", "home") // Short, for the agent's socket.
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(home)) })
	f := &fixture{T: t, home: home}
	f.key, _ = sshtest.NewKey(t, filepath.Join(home, ".ssh", "id_ed25519"))
	f.configure("")
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// configure starts afresh with an ssh config, which keeps the developer's own agent out.
func (f *fixture) configure(config string) {
	file := f.write(".ssh/config", config+"\nHost *\nIdentityAgent none\nGlobalKnownHostsFile none\n")
	pool := NewPool(Options{Home: f.home, ConfigFile: file, KnownHosts: filepath.Join(f.home, "recorded")})
	f.pool = pool
	f.Cleanup(func() { pool.Close() })
}

func (f *fixture) write(name, content string) string {
	file := filepath.Join(f.home, name)
	must(f.T, os.WriteFile(file, []byte(content), 0o600))
	return file
}

func (f *fixture) server() (*sshtest.Server, Destination) {
	s := sshtest.New(f.T, sshtest.Options{Admits: f.key.PublicKey()})
	return s, Destination{Host: s.Host, Port: s.Port, User: "deploy"}
}

// whoami logs in and returns the account's name.
func (f *fixture) whoami(to Destination) (string, error) {
	host, err := f.pool.Host(to)
	if err != nil {
		return "", err
	}
	var stdout, stderr strings.Builder
	_, err = host.Exec(f.Context(), []string{"printenv", "USER"}, strings.NewReader(""), &stdout, &stderr)
	return strings.TrimSpace(stdout.String()), err
}

func (f *fixture) wantUser(to Destination, want string) {
	f.Helper()
	if got, err := f.whoami(to); got != want || err != nil {
		f.Errorf("logged in as %q (%v), want %s", got, err, want)
	}
}

func (f *fixture) wantError(to Destination, parts ...string) {
	f.Helper()
	_, err := f.whoami(to)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			f.Errorf("the error is %v, want one with %q", err, part)
		}
	}
}

func TestOneConnectionServesManyCommandsAndIsMadeAgain(t *testing.T) {
	f := newFixture(t)
	server, to := f.server()
	var commands sync.WaitGroup
	for range 3 * maxSessions {
		commands.Go(func() { f.wantUser(to, "deploy") })
	}
	commands.Wait()
	if logins := server.Logins.Load(); logins != 1 {
		t.Errorf("%d logins, want 1", logins)
	}
	server.Drop()
	f.wantUser(to, "deploy")
}

func TestAChangedKeyIsRefusedUntilItIsTrusted(t *testing.T) {
	f := newFixture(t)
	server, to := f.server()
	_, other := f.server()
	f.wantUser(to, "deploy")
	f.wantUser(other, "deploy")
	old := ssh.FingerprintSHA256(server.Key())
	server.Rebuild()
	f.configure("")
	_, err := f.whoami(to)
	changed, _ := errors.AsType[*ChangedKeyError](err)
	if changed == nil || changed.Known != old || changed.Offered != ssh.FingerprintSHA256(server.Key()) || server.Logins.Load() != 1 {
		t.Fatalf("refused with %+v, after %d logins", changed, server.Logins.Load())
	}
	if hosts, _, _ := f.pool.Trusting(old); hosts != nil {
		t.Errorf("a key that nobody offered would be trusted for %v", hosts)
	}
	hosts, content, err := f.pool.Trusting(changed.Offered)
	if err != nil || len(hosts) != 1 || strings.Count(string(content), "\n") != 2 {
		t.Fatalf("trusting %v would write %q: %v", hosts, content, err)
	}
	f.wantError(to, "has changed")
	f.write("recorded", string(content))
	f.wantUser(to, "deploy")
}

func TestTheOperatorsKnownHostsCountAtFirstContact(t *testing.T) {
	f := newFixture(t)
	known, toKnown := f.server()
	impostor, toImpostor := f.server()
	_, toNew := f.server()
	f.write(".ssh/known_hosts", knownhosts.Line([]string{known.Address(), impostor.Address()}, known.Key())+"\n")
	f.configure("StrictHostKeyChecking yes")
	f.wantUser(toKnown, "deploy")
	f.wantError(toImpostor, "has changed")
	f.wantError(toNew, "StrictHostKeyChecking")
}

func TestAliasesAndJumpsFollowTheConfig(t *testing.T) {
	f := newFixture(t)
	outer, _ := f.server()
	inner, _ := f.server()
	own, _ := sshtest.NewKey(t, filepath.Join(f.home, "web.key"))
	web := sshtest.New(t, sshtest.Options{Admits: own.PublicKey()})
	included := f.write("more", fmt.Sprintf("Host web\nPort %d\nUser shop\nIdentityFile ~/%%n.key\nProxyJump gate,second@%s\n", web.Port, inner.Address()))
	f.configure(fmt.Sprintf(`Include %s
Host gate
	Port %d
	User first
Host loop
	ProxyJump loop
Host tunnel
	ProxyCommand nc %%h %%p
Host *
	HostName 127.0.0.1
`, included, outer.Port))

	f.wantUser(Destination{Host: "web"}, "shop")
	f.wantUser(Destination{Host: "web", User: "other"}, "other")
	if outer.Logins.Load() != 1 || inner.Logins.Load() != 1 {
		t.Errorf("the jump hosts saw %d and %d logins, want one each", outer.Logins.Load(), inner.Logins.Load())
	}
	host, _ := f.pool.Host(Destination{Host: "web"})
	if want := fmt.Sprintf("shop@%s through second@%s through first@%s", web.Address(), inner.Address(), outer.Address()); host.String() != want {
		t.Errorf("the route is %s, want %s", host, want)
	}
	f.wantError(Destination{Host: "loop", Port: web.Port}, "circle")
	f.wantError(Destination{Host: "tunnel", Port: web.Port}, "ProxyCommand")
	f.configure("Match exec true\nUser x")
	f.wantError(Destination{Host: web.Host, Port: web.Port}, "cannot be used", "targets.ssh_config")
}

func TestKeysComeFromFilesOrTheAgent(t *testing.T) {
	f := newFixture(t)
	held, private := sshtest.NewKey(t, "")
	server := sshtest.New(t, sshtest.Options{Admits: held.PublicKey()})
	to := Destination{Host: server.Host, Port: server.Port, User: "deploy"}
	f.wantError(to, "accepted none of the keys", "id_ed25519", "authorized_keys")

	block, err := ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("words"))
	must(t, err)
	locked := to
	locked.IdentityFile = f.write("locked", string(pem.EncodeToMemory(block)))
	f.wantError(locked, "there is no key", "passphrase")

	keyring := agent.NewKeyring()
	must(t, keyring.Add(agent.AddedKey{PrivateKey: private}))
	listener, err := net.Listen("unix", filepath.Join(f.home, "agent"))
	must(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _ = agent.ServeAgent(keyring, conn) }()
		}
	}()
	f.configure("IdentityAgent ~/agent")
	f.wantUser(to, "deploy")
	f.configure("IdentityAgent ~/agent\nIdentitiesOnly yes")
	f.wantError(to, "accepted none")
	f.wantUser(locked, "deploy")
}

func TestASilentServerIsGivenUpOn(t *testing.T) {
	f := newFixture(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	f.wantError(Destination{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port}, "did not answer within 10s")
}
