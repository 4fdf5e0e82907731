package inventory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	maxKeysPerFile = 500
	maxKeyComment  = 60
)

// Accounts lists the local users, with the fingerprints of their authorised keys.
func (inv *Inventory) Accounts(context.Context) ([]server.Account, error) {
	passwd, err := inv.files.read("/etc/passwd")
	if err != nil {
		return nil, fmt.Errorf("list the accounts: %w", err)
	}
	groups := colonTable(inv.files.text("/etc/group"), 4)
	// The defaults count too: a key planted there works as soon as the setting goes.
	keyFiles := append(strings.Fields(inv.sshdConfig().first("authorizedkeysfile", "")), ".ssh/authorized_keys", ".ssh/authorized_keys2")
	var accounts []server.Account
	for _, row := range colonTable(passwd, 7) {
		uid, err := strconv.Atoi(row[2])
		if err != nil {
			continue
		}
		account := server.Account{Name: row[0], UID: uid, Shell: row[6], Groups: powerfulGroups(groups, row[0], row[3])}
		account.CanLogIn = !slices.Contains([]string{"nologin", "false", "true", "sync", "shutdown", "halt"}, path.Base(account.Shell))
		tokens := strings.NewReplacer("%h", row[5], "%u", row[0], "%U", row[2], "%%", "%")
		var files []string
		for _, pattern := range keyFiles {
			if file := from(row[5], tokens.Replace(pattern)); !slices.Contains(files, file) {
				files = append(files, file)
				text, err := inv.files.read(file)
				account.Keys = append(account.Keys, parseKeys(text, file)...)
				account.KeysHidden = account.KeysHidden || errors.Is(err, fs.ErrPermission)
			}
		}
		accounts = append(accounts, account)
	}
	return accounts, nil
}

// colonTable parses a file like /etc/passwd, skipping rows with too few columns.
func colonTable(text string, columns int) [][]string {
	var rows [][]string
	for line := range strings.Lines(text) {
		if row := strings.Split(strings.TrimSpace(line), ":"); len(row) >= columns && !strings.HasPrefix(row[0], "#") {
			rows = append(rows, row)
		}
	}
	return rows
}

func powerfulGroups(groups [][]string, user, primaryID string) []string {
	var names []string
	for _, group := range groups {
		switch group[0] {
		case "sudo", "wheel", "admin", "docker", "lxd", "disk", "shadow":
			if group[2] == primaryID || slices.Contains(strings.Split(group[3], ","), user) {
				names = append(names, group[0])
			}
		}
	}
	return names
}

func parseKeys(text, file string) []server.Key {
	var keys []server.Key
	for rest := []byte(text); len(rest) > 0 && len(keys) < maxKeysPerFile; {
		key, comment, _, after, err := ssh.ParseAuthorizedKey(rest)
		if err != nil {
			break
		}
		rest = after
		comment = strings.ToValidUTF8(comment[:min(len(comment), maxKeyComment)], "")
		keys = append(keys, server.Key{Type: key.Type(), Fingerprint: ssh.FingerprintSHA256(key), Comment: comment, File: file})
	}
	return keys
}
