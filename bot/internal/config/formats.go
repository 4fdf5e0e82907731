package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Small containers have no zone files.

	"github.com/pipe-chatops/pipe/bot/internal/spelling"
)

// format checks text against the format that an "as" tag names and returns its plain form.
func (d *decoder) format(name, text string) (string, error) {
	switch name {
	case "":
		return text, nil
	case "path":
		return d.path(text)
	case "url":
		return text, checkURL(text)
	case "listen":
		return listenAddress(text)
	case "timezone":
		if _, err := time.LoadLocation(text); err != nil {
			return "", fmt.Errorf(`%s is not a time zone; use a name such as "Europe/Warsaw" or "UTC"`, quote(text))
		}
		return text, nil
	case "time-of-day":
		return timeOfDay(text)
	case "telegram-id":
		return telegramID(text)
	case "slack-id":
		return slackID(text)
	case "account":
		return account(text)
	}
	return "", fmt.Errorf("Pipe has no format called %q", name)
}

// path resolves ~, and a relative path against the config file's directory.
func (d *decoder) path(text string) (string, error) {
	if rest, tilde := strings.CutPrefix(text, "~"); tilde {
		home := d.env.home()
		if home == "" || rest != "" && rest[0] != '/' {
			return "", errors.New("that home directory is unknown; write the whole path")
		}
		return filepath.Join(home, rest), nil
	}
	if filepath.IsAbs(text) {
		return filepath.Clean(text), nil
	}
	return filepath.Join(filepath.Dir(d.file), text), nil
}

func checkURL(text string) error {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("write a whole address, starting with https:// or http://")
	}
	return nil
}

// listenAddress puts a lone port on loopback.
func listenAddress(text string) (string, error) {
	if !strings.Contains(text, ":") {
		text = "127.0.0.1:" + text
	}
	_, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", errors.New(`write an address and a port up to 65535, as in "127.0.0.1:7380"`)
	}
	return text, nil
}

func telegramID(text string) (string, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id <= 0 {
		return "", fmt.Errorf("%s is not a user id, which is a positive number; write to the bot and Pipe's log shows yours", quote(text))
	}
	return strconv.FormatInt(id, 10), nil
}

func slackID(text string) (string, error) {
	if strings.ContainsAny(text, "@#<>. "+curlyQuotes) || text != strings.ToUpper(text) {
		return "", fmt.Errorf(`%s is not a Slack id such as "U024BE7LH" or "C024BE91L"; copy it from the profile or the channel's details`, quote(text))
	}
	return text, nil
}

func account(text string) (string, error) {
	platform, id, _ := strings.Cut(text, ":")
	platform, id = strings.ToLower(strings.TrimSpace(platform)), strings.TrimSpace(id)
	platforms := []string{"telegram", "slack", "terminal", "web"}
	var err error
	switch {
	case id == "":
		err = fmt.Errorf(`%s is not an account; write it as in "telegram:123456789" or "terminal:root"`, quote(text))
	case !slices.Contains(platforms, platform):
		best, _ := spelling.Nearest(platform, platforms)
		err = fmt.Errorf("%s is not a platform; did you mean %q?", quote(platform), best)
	case platform == "telegram":
		id, err = telegramID(id)
	case platform == "slack":
		id, err = slackID(id)
	}
	return platform + ":" + id, err
}
