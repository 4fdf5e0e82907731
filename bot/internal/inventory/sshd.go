package inventory

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/pipe-chatops/pipe/sdk/server"
)

const sshdConfigFile = "/etc/ssh/sshd_config"

// sshdSettings holds each keyword's values, in the order that sshd reads them.
type sshdSettings map[string][]string

// first returns the value that counts.
func (s sshdSettings) first(keyword, fallback string) string {
	if len(s[keyword]) == 0 {
		return fallback
	}
	return s[keyword][0]
}

func (s sshdSettings) yes(keyword, fallback string) bool {
	return strings.EqualFold(s.first(keyword, fallback), "yes")
}

func (inv *Inventory) sshdConfig() sshdSettings {
	settings := sshdSettings{}
	settings.parse(inv.files, inv.files.text(sshdConfigFile), 0)
	return settings
}

// parse stops at a Match block, which lasts to the end of its file. It notes
// an included file that Pipe may not read under "unreadable".
func (s sshdSettings) parse(f files, text string, depth int) {
	for fields := range records(strings.NewReplacer("=", " ", `"`, "").Replace(text)) {
		keyword := strings.ToLower(fields[0])
		if keyword == "match" {
			return
		}
		s[keyword] = append(s[keyword], strings.Join(fields[1:], " "))
		if keyword != "include" || depth == maxNesting {
			continue
		}
		for _, pattern := range fields[1:] {
			for _, name := range f.glob(from("/etc/ssh", pattern)) {
				included, err := f.read(name)
				if err != nil {
					s["unreadable"] = append(s["unreadable"], name)
				}
				s.parse(f, included, depth+1)
			}
		}
	}
}

// ssh prefers what sshd itself says, which takes root, to its files. It returns
// nil without an SSH server.
func (inv *Inventory) ssh(ctx context.Context) (*server.SSH, error) {
	_, unreadable := inv.files.read(sshdConfigFile)
	if errors.Is(unreadable, fs.ErrNotExist) {
		return nil, nil
	}
	settings := inv.sshdConfig()
	described := &server.SSH{DropIns: strings.Contains(strings.Join(settings["include"], " "), "sshd_config.d")}
	if effective, err := inv.run(ctx, "sshd", "-T"); err == nil {
		settings = sshdSettings{}
		settings.parse(inv.files, effective, maxNesting)
	} else if unreadable != nil || len(settings["unreadable"]) > 0 {
		return nil, errors.New("Pipe may not read " + settings.first("unreadable", sshdConfigFile))
	}
	// PAM asks for the password through keyboard-interactive too, unless a key must come first.
	viaPAM := settings.yes("usepam", "no") && settings.yes("kbdinteractiveauthentication", settings.first("challengeresponseauthentication", "yes"))
	keyRequired := true
	for methods := range strings.FieldsSeq(settings.first("authenticationmethods", "any")) {
		keyRequired = keyRequired && strings.Contains(methods, "publickey")
	}
	described.Passwords = (settings.yes("passwordauthentication", "yes") || viaPAM) && !keyRequired
	described.Keys = settings.yes("pubkeyauthentication", "yes")
	described.RootLogin = strings.ToLower(settings.first("permitrootlogin", "prohibit-password"))
	for _, port := range settings["port"] {
		described.Ports = append(described.Ports, int(number(port)))
	}
	if len(described.Ports) == 0 {
		described.Ports = []int{22}
	}
	return described, nil
}
