package inventory

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	maxLogLines = 10_000
	maxLogBytes = 2 << 20
)

// Logins reads what sshd logged since a time: from the journal if Pipe may
// read it, and otherwise from the system's log files.
func (inv *Inventory) Logins(ctx context.Context, args server.Since) (server.Logins, error) {
	if !inv.files.exists(sshdConfigFile) {
		return server.Logins{}, nil
	}
	log := newSSHLog(args.Since)
	failure := errors.New("there is neither a journal nor a log file such as /var/log/auth.log")
	if inv.hasSystemd() {
		if failure = inv.readJournal(ctx, log); failure == nil {
			return log.Logins, nil
		}
	}
	for _, name := range inv.files.glob("/var/log/auth.log", "/var/log/secure", "/var/log/messages") {
		if failure = inv.readLogFile(name, log); failure == nil {
			return log.Logins, nil
		}
	}
	return server.Logins{}, fmt.Errorf("the SSH log cannot be read: %w", failure)
}

func (inv *Inventory) readJournal(ctx context.Context, log *sshLog) error {
	// To those who may not read it, journalctl shows an empty journal and no error.
	if os.Geteuid() != 0 {
		if line, _ := inv.run(ctx, "journalctl", "--system", "--quiet", "--no-pager", "--lines=1", "--output=cat"); line == "" {
			return errors.New("Pipe may not read the journal; add its user to the systemd-journal group")
		}
	}
	// Anyone can log under sshd's name, but not with root's uid.
	output, err := inv.run(ctx, "journalctl", "--quiet", "--no-pager", "--output=short-unix",
		"--since=@"+strconv.FormatInt(max(log.since.Unix(), 0), 10), "--lines="+strconv.Itoa(maxLogLines),
		"SYSLOG_IDENTIFIER=sshd", "SYSLOG_IDENTIFIER=sshd-session", "_UID=0")
	if err != nil {
		return fmt.Errorf("journalctl: %w", err)
	}
	log.Source = "journald"
	log.read(output, time.Now())
	return nil
}

// readLogFile reads only the end, so a round costs the same however long the log is.
func (inv *Inventory) readLogFile(name string, log *sshLog) error {
	text, err := inv.files.tail(name)
	if err != nil {
		return err
	}
	if rotated, err := inv.files.stat(name + ".1"); err == nil && rotated.ModTime().After(log.since) {
		earlier, _ := inv.files.tail(name + ".1")
		text = earlier + text
	}
	log.Source = name
	log.read(text, time.Now())
	return nil
}

func (f files) tail(name string) (string, error) {
	file, err := f.open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.NewSectionReader(file, max(info.Size()-maxLogBytes, 0), maxLogBytes))
	return string(data), err
}

// sshLog tallies sshd's messages.
type sshLog struct {
	server.Logins
	since time.Time
	// counted holds the connections whose failure has been counted.
	counted map[string]bool
}

func newSSHLog(since time.Time) *sshLog {
	return &sshLog{Logins: server.Logins{Failures: map[string]int{}}, since: since, counted: map[string]bool{}}
}

func (l *sshLog) read(text string, now time.Time) {
	for line := range strings.Lines(text) {
		header, message, _ := strings.Cut(line, "]: ")
		program, _, _ := strings.Cut(header[strings.LastIndexByte(header, ' ')+1:], "[")
		if program != "sshd" && program != "sshd-session" || strings.Contains(header, ": ") {
			continue
		}
		if at, ok := logTime(header, now); ok && !at.Before(l.since) {
			l.tally(at, strings.TrimSpace(message))
		}
	}
}

// logTime parses the stamps of journalctl, of rsyslog, and of classic syslog,
// which is in local time and has no year.
func logTime(header string, now time.Time) (time.Time, bool) {
	stamp, _, _ := strings.Cut(header, " ")
	seconds, micros, _ := strings.Cut(stamp, ".")
	if unix := number(seconds); unix > 0 {
		return time.Unix(int64(unix), int64(number(micros))*1000), true
	}
	if at, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
		return at, true
	}
	at, err := time.ParseInLocation(time.Stamp, header[:min(len(header), len(time.Stamp))], now.Location())
	if at = at.AddDate(now.Year(), 0, 0); at.After(now.AddDate(0, 0, 1)) {
		at = at.AddDate(-1, 0, 0)
	}
	return at, err == nil
}

func (l *sshLog) tally(at time.Time, message string) {
	times := 1
	if rest, repeated := strings.CutPrefix(message, "message repeated "); repeated {
		count, original, _ := strings.Cut(rest, " times: [ ")
		times, message = int(number(count)), strings.TrimSuffix(original, "]")
	}
	words := strings.Fields(message)
	if len(words) >= 6 && words[0] == "Accepted" {
		if address, err := netip.ParseAddr(words[5]); err == nil {
			l.Accepted = append(l.Accepted, server.Login{
				At: at, Method: words[1], User: words[3], Address: address.String(), FailuresBefore: l.Failures[address.String()],
			})
		}
		return
	}
	address, connection := peerOf(words)
	switch {
	case address == "":
	case words[0] == "Failed" && (words[1] == "password" || strings.HasPrefix(words[1], "keyboard-interactive")):
		l.Failures[address] += times
		l.counted[connection] = true
	case gaveUp(message) && !l.counted[connection]:
		// A server that takes only keys logs no "Failed" lines.
		l.Failures[address]++
	}
}

func gaveUp(message string) bool {
	for _, opening := range []string{"Connection closed by ", "Connection reset by ", "Disconnected from ", "Disconnecting "} {
		if rest, ok := strings.CutPrefix(message, opening); ok {
			return strings.HasPrefix(rest, "authenticating user ") || strings.HasPrefix(rest, "invalid user ")
		}
	}
	return false
}

// peerOf takes the last "ADDRESS port N": the user name before it is the
// client's to choose, and may imitate one.
func peerOf(words []string) (address, connection string) {
	for i, word := range slices.Backward(words) {
		if word == "port" && i > 1 && i+1 < len(words) {
			if ip, err := netip.ParseAddr(words[i-1]); err == nil {
				return ip.String(), ip.String() + " " + strings.TrimSuffix(words[i+1], ":")
			}
		}
	}
	return "", ""
}
