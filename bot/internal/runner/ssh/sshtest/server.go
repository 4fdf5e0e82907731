// Package sshtest runs SSH servers inside a test. They listen on the loopback
// interface, admit one key, and run commands on this machine in a temporary home.
package sshtest

import (
	"bufio"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

// Options says how a server differs from the usual one.
type Options struct {
	// Admits is the one key that may log in.
	Admits ssh.PublicKey
	// Delay comes before the handshake and before each command.
	Delay time.Duration
	// Answer, if set, is printed for every command, and none is run.
	Answer string
	// Banner is printed before each command, as by a careless start-up file.
	Banner string
}

// Server is one SSH server.
type Server struct {
	Host string
	Port int
	// Home is the directory in which commands start.
	Home string
	// Logins counts the connections that were admitted.
	Logins atomic.Int32

	options Options
	t       testing.TB
	work    sync.WaitGroup

	mu    sync.Mutex
	key   ssh.Signer
	conns []net.Conn
}

// NewKey returns a key and, if file is set, writes it there.
func NewKey(t testing.TB, file string) (ssh.Signer, ed25519.PrivateKey) {
	t.Helper()
	_, private, _ := ed25519.GenerateKey(nil)
	signer, err := ssh.NewSignerFromKey(private)
	if err == nil && file != "" {
		block, _ := ssh.MarshalPrivateKey(private, "")
		err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, pem.EncodeToMemory(block), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return signer, private
}

// New starts a server, which stops with the test.
func New(t testing.TB, options Options) *Server {
	t.Helper()
	// Not t.TempDir, as a test's name in a path could read like a secret's.
	home, err := os.MkdirTemp("", "far")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, Home: home, options: options, t: t}
	s.Rebuild()
	accepted := make(chan struct{})
	go func() {
		defer close(accepted)
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.mu.Lock()
			s.conns = append(s.conns, conn)
			s.mu.Unlock()
			s.work.Go(func() { s.serve(conn) })
		}
	}()
	t.Cleanup(func() {
		listener.Close()
		<-accepted
		s.Drop()
		s.work.Wait()
	})
	return s
}

// Address returns the host and the port.
func (s *Server) Address() string { return net.JoinHostPort(s.Host, strconv.Itoa(s.Port)) }

// Key returns the host key.
func (s *Server) Key() ssh.PublicKey {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.key.PublicKey()
}

// Drop cuts every connection.
func (s *Server) Drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		conn.Close()
	}
	s.conns = nil
}

// Rebuild gives the server a new host key, and cuts every connection.
func (s *Server) Rebuild() {
	key, _ := NewKey(s.t, "")
	s.mu.Lock()
	s.key = key
	s.mu.Unlock()
	s.Drop()
}

func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	config := &ssh.ServerConfig{
		PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			return nil, ssh.FixedHostKey(s.options.Admits)("", nil, key)
		},
		PasswordCallback: func(ssh.ConnMetadata, []byte) (*ssh.Permissions, error) {
			s.t.Error("the client tried a password")
			return nil, errors.New("no")
		},
	}
	s.mu.Lock()
	config.AddHostKey(s.key)
	s.mu.Unlock()
	time.Sleep(s.options.Delay)
	login, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	s.Logins.Add(1)
	go ssh.DiscardRequests(requests)
	for offer := range channels {
		if offer.ChannelType() == "direct-tcpip" {
			s.work.Go(func() { forward(offer) })
		} else if channel, requests, err := offer.Accept(); err == nil {
			s.work.Go(func() { s.session(login.User(), channel, requests) })
		}
	}
}

func forward(offer ssh.NewChannel) {
	var to struct {
		Host     string
		Port     uint32
		From     string
		FromPort uint32
	}
	if ssh.Unmarshal(offer.ExtraData(), &to) != nil || to.Host != "127.0.0.1" {
		_ = offer.Reject(ssh.Prohibited, "only the test's own listeners")
		return
	}
	far, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", to.Port))
	if err != nil {
		_ = offer.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	defer far.Close()
	near, requests, err := offer.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	go func() {
		_, _ = io.Copy(near, far)
		near.Close()
	}()
	_, _ = io.Copy(far, near)
}

// session behaves like OpenSSH's: a closed channel does not end the command,
// and the exit status does not wait for whatever holds the output open.
func (s *Server) session(user string, channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	var asked struct{ Command string }
	request := <-requests
	if request == nil || request.Type != "exec" || ssh.Unmarshal(request.Payload, &asked) != nil {
		return
	}
	_ = request.Reply(true, nil)
	go ssh.DiscardRequests(requests)
	time.Sleep(s.options.Delay)
	exit := func(code int) {
		_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(code)}))
	}
	fmt.Fprint(channel, s.options.Banner)
	if s.options.Answer != "" {
		s.pretend(asked.Command, channel)
		exit(0)
		return
	}
	cmd := exec.Command("/bin/sh", "-c", asked.Command)
	cmd.Dir, cmd.SysProcAttr = s.Home, &syscall.SysProcAttr{Setsid: true}
	cmd.Env = []string{"HOME=" + s.Home, "USER=" + user, "PATH=/usr/bin:/bin"}
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	stderr, _ := cmd.StderrPipe()
	if cmd.Start() != nil {
		return
	}
	go func() {
		_, _ = io.Copy(stdin, channel)
		stdin.Close()
	}()
	var copiers sync.WaitGroup
	copiers.Go(func() { _, _ = io.Copy(channel, stdout); stdout.Close() })
	copiers.Go(func() { _, _ = io.Copy(channel.Stderr(), stderr); stderr.Close() })
	if state, err := cmd.Process.Wait(); err == nil {
		exit(state.ExitCode())
	}
	copiers.Wait()
}

// pretend answers as Pipe's far side would: the marker from the command line, then the output.
func (s *Server) pretend(command string, channel ssh.Channel) {
	script, _ := bufio.NewReader(channel).ReadString('\n')
	answer := s.options.Answer
	if strings.Contains(script, "command -v bash") {
		answer = s.Home + "\n/bin/bash"
	}
	fmt.Fprintf(channel, "%s\n%s\n", strings.Trim(command[strings.LastIndexByte(command, ' ')+1:], "'"), answer)
}
