package settings

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/mcp/secrets"
	"github.com/pipe-chatops/pipe/security/netguard"
)

const (
	maxName  = 24
	maxBytes = 8 << 10

	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits = "0123456789"
)

// CheckName accepts what is fit for a file's, a container's and a tool's name.
func CheckName(name string) error {
	if !consistsOf(name, lower+digits+"-") || !consistsOf(name[:1], lower) || len(name) > maxName {
		return fmt.Errorf("%q cannot name a server: start with a letter, and use at most %d letters, digits and hyphens", action.Shorten(name, 2*maxName), maxName)
	}
	return nil
}

func consistsOf(text, characters string) bool {
	return text != "" && strings.Trim(text, characters) == ""
}

// Check says why the server cannot be used, without quoting any value.
func (s Server) Check(holdsSecret func(text string) bool) error {
	if len(s.Encode()) > maxBytes {
		return fmt.Errorf("its settings are over %d KiB", maxBytes>>10)
	}
	for _, name := range s.Secrets() {
		if secrets.CheckName(name) != nil {
			return errors.New("only references like ${MCP_NAME} are filled in, so that Pipe's own keys stay out of reach; set one with `pipe mcp secret MCP_NAME`")
		}
	}
	if err := s.checkValues(holdsSecret); err != nil {
		return err
	}
	switch kinds := slices.DeleteFunc([]string{s.URL, s.Command, s.Image}, func(text string) bool { return text == "" }); {
	case len(kinds) != 1:
		return errors.New("it needs exactly one of url, command and image")
	case s.URL != "":
		return s.checkHTTP()
	case len(s.Headers) > 0:
		return errors.New("headers go with a url; a container takes env")
	case s.Image != "":
		return checkImage(s.Image)
	default:
		_, err := s.packageName()
		return err
	}
}

func (s Server) checkValues(holdsSecret func(text string) bool) error {
	// The redactor passes over its own marker, whatever label stands before it.
	masked := s.Expand(func(string) string { return "[REDACTED: reference]" })
	places := map[string]string{"url": masked.URL, "command": s.Command, "image": s.Image, "args": strings.Join(masked.Args, " ")}
	for name, value := range masked.Env {
		if !consistsOf(name, lower+upper+digits+"_") {
			return errors.New("a name in env may have only letters, digits and _")
		}
		places["env "+name] = name + "=" + value
	}
	for name, value := range masked.Headers {
		if !consistsOf(name, lower+upper+digits+"-_") {
			return errors.New("a header's name may have only letters, digits, - and _")
		}
		places["header "+name] = name + ": " + value
	}
	for place, text := range places {
		if holdsSecret(text) {
			return fmt.Errorf("its %s holds what looks like a secret. Write ${MCP_NAME} there, run `pipe mcp secret MCP_NAME` on the server, and replace a real secret that has been in a chat", place)
		}
		if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
			return fmt.Errorf("its %s holds a line break or an invisible character", place)
		}
	}
	return nil
}

func (s Server) checkHTTP() error {
	if len(s.Args) > 0 || len(s.Env) > 0 || s.State {
		return errors.New("args, env and state go with a container; a url takes headers")
	}
	fixed, _, referring := strings.Cut(s.URL, "${")
	address, err := url.Parse(fixed)
	if _, notHTTP := netguard.Origin(fixed); err != nil || notHTTP != nil {
		return errors.New("its url must start with https:// or http:// and a host")
	}
	if referring && address.Path == "" && !strings.Contains(fixed, "?") {
		return errors.New("a reference cannot be part of the url's host, which the approval has to show")
	}
	if address.User != nil {
		return errors.New("its url holds a user name; send credentials in a header")
	}
	if ip, err := netip.ParseAddr(address.Hostname()); err == nil && ip.Unmap().IsLinkLocalUnicast() {
		return errors.New("its url is link-local, where clouds keep their metadata service")
	}
	return nil
}

// Warnings lists what an admin should weigh before approving a checked server.
func (s Server) Warnings() []string {
	var warnings []string
	if s.URL != "" {
		fixed, _, _ := strings.Cut(s.URL, "${")
		origin, _ := netguard.Origin(fixed)
		warnings = append(warnings, "Pipe will connect to "+origin+", even if that is on a private network.")
		if strings.HasPrefix(origin, "http:") {
			warnings = append(warnings, "The connection is not encrypted.")
		}
	} else {
		warnings = append(warnings, "It runs in a container as nobody, with the network but without this server's files.")
	}
	if s.URL == "" && !s.Pinned() {
		warnings = append(warnings, "Its version is not pinned, so other code may run later without a question.")
	}
	if s.AskAlways {
		return append(warnings, "Every call will ask.")
	}
	warnings = append(warnings, "Tools that it calls read-only will run unasked, for viewers too. askAlways prevents that.")
	if len(s.AutoApprove) > 0 {
		warnings = append(warnings, "For admins, so will "+strings.Join(s.AutoApprove, " and ")+".")
	}
	return warnings
}
