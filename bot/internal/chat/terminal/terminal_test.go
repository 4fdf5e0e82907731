package terminal

import (
	"context"
	"errors"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/socket"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// bot answers in the background, as the router does.
type bot struct {
	server *Server
	work   sync.WaitGroup
	mu     sync.Mutex
	heard  []chat.Incoming
	card   string
}

func (b *bot) Knows(chat.Person) bool           { return true }
func (b *bot) Menu(chat.Person) []chat.MenuItem { return []chat.MenuItem{{Name: "status"}} }

func cardMessage(heading string, buttons ...chat.Button) chat.Message {
	return chat.Message{Purpose: chat.Card, Blocks: []chat.Block{chat.Heading(heading), chat.Code("rm -r old")}, Buttons: buttons}
}

func (b *bot) Message(ctx context.Context, in chat.Incoming) {
	b.work.Go(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.heard = append(b.heard, in)
		reply := chat.Say("heard " + in.Text)
		switch in.Text {
		case "delete":
			b.card, _ = b.server.Send(ctx, in.At, cardMessage("Approval needed", chat.Button{Label: "Approve", Data: "y"}, chat.Button{Label: "Deny", Data: "n"}))
			in.Done(chat.State{Waiting: true})
			return
		case "work":
			id, _ := b.server.Send(ctx, in.At, chat.Message{Purpose: chat.Progress, Blocks: []chat.Block{chat.Code("df")}})
			_ = b.server.Edit(ctx, in.At, id, chat.Message{Purpose: chat.Progress, Blocks: []chat.Block{chat.Code("df\n91%")}})
		case "draw":
			reply.Files = []chat.File{{Name: "../../map\x1b.png", Data: []byte("png")}}
		}
		_, _ = b.server.Send(ctx, in.At, reply)
		in.Done(chat.State{})
	})
}

func (b *bot) Press(ctx context.Context, press chat.Press) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	_ = b.server.Edit(ctx, press.At, b.card, cardMessage("Settled"))
	press.Done(chat.State{})
	return "pressed " + press.Data
}

func start(t *testing.T, dir string) (b *bot, stop func()) {
	t.Helper()
	server, err := Listen(dir)
	if err != nil {
		t.Fatal(err)
	}
	b = &bot{server: server}
	ctx, cancel := context.WithCancel(t.Context())
	b.work.Go(func() { _ = server.Run(ctx, b) })
	stop = func() { cancel(); b.work.Wait() }
	t.Cleanup(stop)
	return b, stop
}

func converse(t *testing.T, dir string, in io.Reader) (out, progress string, err error) {
	t.Helper()
	client, err := Dial(dir)
	if err != nil {
		return "", "", err
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var stdout, stderr strings.Builder
	err = client.Chat(ctx, Options{In: in, Out: &stdout, Err: &stderr})
	return stdout.String(), stderr.String(), errors.Join(err, ctx.Err())
}

func say(t *testing.T, dir, input string) string {
	t.Helper()
	out, _, err := converse(t, dir, strings.NewReader(input))
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func me(t *testing.T) chat.Address {
	t.Helper()
	current, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	return chat.Address{Platform: Platform, Chat: current.Username}
}

func TestPipedLinesGoOneAtATime(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 40))
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	b, _ := start(t, dir)
	out, progress, err := converse(t, dir, strings.NewReader("\ufeffone\r\n\nwork\nthree\n/exit\nfour"))
	if out != "heard one\nheard work\nheard three\n" || progress != "  df\n  91%\n" || err != nil {
		t.Errorf("got %q, %q, %v", out, progress, err)
	}
	if in := b.heard[0]; in.At != me(t) || in.From.ID != me(t).Chat {
		t.Errorf("heard %+v", in)
	}
	if info, err := os.Stat(filepath.Join(dir, socketName)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is %v, %v", info, err)
	}
}

func TestOneListenerAndNoStaleSocket(t *testing.T) {
	dir := t.TempDir()
	crashed, err := socket.Listen(dir, socketName)
	if err != nil {
		t.Fatal(err)
	}
	crashed.Close()
	if _, err := Dial(dir); !errors.Is(err, ErrNoDaemon) {
		t.Errorf("a stale socket gave %v", err)
	}
	_, stop := start(t, dir)
	if _, err := Listen(dir); err == nil || say(t, dir, "hi") != "heard hi\n" {
		t.Error("a second listener must fail and leave the first alone")
	}
	stop()
	if _, err := Dial(dir); !errors.Is(err, ErrNoDaemon) {
		t.Errorf("after the end: %v", err)
	}
}

func TestButtonsByNumber(t *testing.T) {
	dir := t.TempDir()
	start(t, dir)
	card := "Approval needed\n│ rm -r old\n[1] Approve  [2] Deny\nType yes to approve or no to deny.\n"
	for input, want := range map[string]string{
		"delete\n2\n/1":     card + "Settled\npressed n\nThere is no button 1 now.\n",
		"delete\nhi\n1\n/1": card + "heard hi\nSent as a message. /1 presses the earlier button.\nheard 1\nSettled\npressed y\n",
	} {
		if got := say(t, dir, input); got != want {
			t.Errorf("%q gave\n%s", input, got)
		}
	}
}

func TestMessagesWaitForATerminalEvenAcrossARestart(t *testing.T) {
	dir := t.TempDir()
	b, stop := start(t, dir)
	id, err := b.server.Send(t.Context(), me(t), chat.Say("first draft"))
	_, err2 := b.server.Send(t.Context(), chat.Address{Platform: Platform, Chat: "someone-else"}, chat.Say("private"))
	if err := errors.Join(err, err2, b.server.Edit(t.Context(), me(t), id, chat.Say("reminder"))); err != nil {
		t.Fatal(err)
	}
	stop()
	start(t, dir)
	if got := say(t, dir, ""); !strings.HasPrefix(got, "While you were away") || !strings.HasSuffix(got, ":\nreminder\n") || strings.Count(got, "\n") != 2 {
		t.Errorf("got %q", got)
	}
	if got := say(t, dir, ""); got != "" {
		t.Errorf("shown again: %q", got)
	}
}

func TestTerminalsAtOnceDoNotMix(t *testing.T) {
	dir := t.TempDir()
	b, stop := start(t, dir)
	in, typing := io.Pipe()
	defer typing.Close()
	var first sync.WaitGroup
	first.Go(func() {
		if out, _, err := converse(t, dir, in); strings.Contains(out, "other") || !errors.Is(err, errHungUp) {
			t.Errorf("the first terminal got %q, %v", out, err)
		}
	})
	// The blank line is read only once the first terminal has its seat.
	_, _ = io.WriteString(typing, "\n")
	_, _ = io.WriteString(typing, "\n")
	if got := say(t, dir, "other"); got != "heard other\n" || b.heard[0].At.Thread != "2" {
		t.Errorf("got %q at %+v", got, b.heard[0].At)
	}
	stop()
	first.Wait()
}

func TestFilesBothWays(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	b, _ := start(t, dir)
	path := filepath.Join(dir, "my app.log")
	if err := os.WriteFile(path, []byte("boom"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{`"` + path + `" why?`, strings.ReplaceAll(path, " ", `\ `) + " why?", path} {
		say(t, dir, "/file "+line)
		in := b.heard[len(b.heard)-1]
		if file := in.Attachments[0]; file.Name != "my app.log" || string(file.Data) != "boom" || strings.HasSuffix(line, "?") != (in.Text == "why?") {
			t.Errorf("%s gave %+v", line, in)
		}
	}
	if got := say(t, dir, "/file "+dir+"\n/file "+dir+"/none\n/file"); strings.Count(got, "Nothing was sent") != 2 || len(b.heard) != 3 {
		t.Errorf("got %q", got)
	}
	_, saved, _ := strings.Cut(strings.TrimSpace(say(t, dir, "draw")), "Saved ")
	if info, err := os.Stat(saved); err != nil || info.Mode().Perm() != 0o600 || filepath.Dir(filepath.Dir(saved)) != dir || info.Name() != "map_.png" {
		t.Errorf("saved as %q: %v", saved, err)
	}
}
