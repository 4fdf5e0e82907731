package web

import (
	"context"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/security/policy"
)

const (
	// pollFor stays below the time for which proxies let a request wait.
	pollFor      = 25 * time.Second
	uploadWithin = 5 * time.Minute
	maxText      = 64 << 10
	maxNonce     = 64
	journalRows  = 100
)

func (v *visit) actor() action.Actor {
	return action.Actor{
		Conversation: action.Conversation{Platform: Platform, Chat: v.device.ID, Person: v.device.ID},
		Name:         v.device.Kind, Role: v.device.Role, Origin: policy.Typed, AskedAt: time.Now(),
	}
}

func (v *visit) session() error {
	type command struct {
		Name string `json:"name"`
		Help string `json:"help"`
	}
	var menu []command
	for _, item := range v.config.Router.Menu(personOf(v.device)) {
		menu = append(menu, command(item))
	}
	return answer(v, struct {
		Machine  string      `json:"machine"`
		Device   string      `json:"device"`
		Role     policy.Role `json:"role"`
		Menu     []command   `json:"menu"`
		MaxFile  int         `json:"maxFile"`
		MaxTotal int         `json:"maxTotal"`
		MaxFiles int         `json:"maxFiles"`
	}{v.config.Machine, v.device.ID, v.device.Role, menu, chat.MaxFileSize, chat.MaxMessageSize, chat.MaxFiles})
}

// badges is what the page shows about its conversation.
type badges struct {
	Busy bool `json:"busy"`
	Yolo bool `json:"yolo"`
}

// events answers as soon as the tab's revision or badges are out of date. A
// tab that names no badges has just connected, and is answered at once.
func (v *visit) events() error {
	known, err := read[struct {
		Revision int64
		Badges   *badges
	}](v, smallBody)
	if err != nil {
		return err
	}
	ctx, timeout := v.r.Context(), time.After(pollFor)
	for expired := false; ; {
		busy, changed := v.changes.watch(v.device.ID)
		if err := v.signIn(); err != nil {
			return err
		}
		now := badges{Busy: busy, Yolo: v.config.Router.Yolo(addressOf(v.device), personOf(v.device))}
		entries, err := v.transcript.since(ctx, v.device.ID, known.Revision)
		if err != nil {
			return err
		}
		if expired || len(entries) > 0 || known.Badges == nil || now != *known.Badges {
			return answer(v, struct {
				Entries []entry `json:"entries"`
				Badges  badges  `json:"badges"`
			}{entries, now})
		}
		select {
		case <-changed:
		case <-timeout:
			expired = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (v *visit) send() error {
	_ = http.NewResponseController(v.w).SetReadDeadline(time.Now().Add(uploadWithin)) // Else the usual one holds.
	body, err := read[struct {
		Nonce, Text string
		Files       []chat.File
	}](v, largeBody)
	switch {
	case err != nil:
		return err
	case body.Nonce == "" || len(body.Nonce) > maxNonce || strings.TrimSpace(body.Text) == "" && len(body.Files) == 0:
		return refuse(http.StatusBadRequest, "There is nothing to send.")
	case len(body.Text) > maxText:
		return refuse(http.StatusRequestEntityTooLarge, "That text is over 64 KiB. Attach it as a file instead.")
	}
	in := chat.Incoming{Event: v.device.ID + ":" + body.Nonce, At: addressOf(v.device), From: personOf(v.device), SentAt: time.Now(), Text: body.Text}
	echo := show(chat.Say(v.config.Redact(body.Text)))
	echo.Mine = true
	var total int64
	for i, file := range body.Files {
		name := action.Shorten(chat.Visible(file.Name), 100)
		if problem := chat.SizeProblem(int64(len(file.Data)), i, total); problem != "" {
			return refuse(http.StatusRequestEntityTooLarge, name+" cannot be sent: "+problem+".")
		}
		total += int64(len(file.Data))
		in.Attachments = append(in.Attachments, chat.Attachment{Name: file.Name, Data: file.Data})
		echo.Files = append(echo.Files, shownFile{Name: name, Size: len(file.Data)})
	}
	ctx := context.WithoutCancel(v.r.Context())
	id, err := v.transcript.add(ctx, v.device.ID, body.Nonce, echo, nil)
	if err != nil {
		return err
	}
	if repeated := id == 0; !repeated {
		in.Done = v.changes.begin(v.device.ID)
		v.config.Router.Message(ctx, in)
	}
	return answer(v, struct{}{})
}

func (v *visit) press() error {
	body, err := read[struct{ Data string }](v, smallBody)
	if err != nil {
		return err
	}
	notice := v.config.Router.Press(context.WithoutCancel(v.r.Context()), chat.Press{
		At: addressOf(v.device), From: personOf(v.device), Data: body.Data, Done: v.changes.begin(v.device.ID),
	})
	return answer(v, struct {
		Notice string `json:"notice"`
	}{notice})
}

// view answers a slash command outside the conversation.
func (v *visit) view() error {
	body, err := read[struct{ Command string }](v, smallBody)
	if err != nil {
		return err
	}
	message, err := v.config.Router.View(v.r.Context(), addressOf(v.device), personOf(v.device), body.Command)
	if err != nil {
		return v.refuseWith(err)
	}
	view := show(message)
	for i, file := range message.Files {
		view.Files[i].Data = file.Data
	}
	return answer(v, view)
}

func (v *visit) journal() error {
	type row struct {
		ID       string `json:"id"`
		Time     int64  `json:"time"`
		Summary  string `json:"summary"`
		Target   string `json:"target"`
		Actor    string `json:"actor"`
		Status   string `json:"status"`
		Undoable bool   `json:"undoable"`
		Reverts  bool   `json:"reverts"`
	}
	entries, err := v.config.Journal()
	if err != nil && len(entries) == 0 {
		return v.refuseWith(err)
	}
	rows := []row{}
	for _, e := range entries[:min(len(entries), journalRows)] {
		summary := chat.Visible(action.Shorten(v.config.Redact(e.Summary), 500))
		rows = append(rows, row{e.ID, e.Time.UnixMilli(), summary, e.Target, e.Actor, string(e.Status), e.Undoable, !e.RevertsAt.IsZero()})
	}
	return answer(v, rows)
}

// file offers anything but a picture as a download, so that no file is ever a page.
func (v *visit) file() error {
	n, err := strconv.Atoi(v.r.PathValue("n"))
	if err != nil {
		return errNoPage
	}
	file, err := v.transcript.file(v.r.Context(), v.device.ID, v.r.PathValue("id"), n)
	if err != nil {
		return refuse(http.StatusNotFound, "That file is no longer kept.")
	}
	kind, disposition := pictureType(file.Data), "inline"
	if kind == "" {
		kind, disposition = "application/octet-stream", "attachment"
	}
	v.w.Header().Set("Content-Type", kind)
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": file.Name}))
	_, _ = v.w.Write(file.Data) // The visitor has left.
	return nil
}
