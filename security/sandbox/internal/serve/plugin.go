package serve

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/pipe-chatops/pipe/security/sandbox/internal/wire"
)

// launch becomes the plugin. It returns only to say why it did not.
func launch(plugin wire.Plugin) wire.Report {
	binary := os.NewFile(wire.PluginFD, plugin.Path)
	digest := sha256.New()
	if _, err := io.Copy(digest, binary); err != nil {
		return wire.Report{Failure: err.Error()}
	}
	if !strings.EqualFold(hex.EncodeToString(digest.Sum(nil)), plugin.SHA256) {
		return wire.Report{WrongChecksum: true}
	}
	if err := closeInput(); err != nil {
		return wire.Report{Failure: err.Error()}
	}
	return wire.Report{Failure: plugin.Limits.Exec(binary, append(plugin.Env, handshake()...)).Error()}
}

// closeInput takes away the daemon's standard input, which go-plugin passes on.
func closeInput() error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	if err := unix.Dup2(int(null.Fd()), 0); err != nil {
		return fmt.Errorf("replace standard input: %w", err)
	}
	return nil
}

// handshake picks go-plugin's own variables out of whatever it passed on.
func handshake() []string {
	var env []string
	for _, name := range []string{"PLUGIN_PROTOCOL_VERSIONS", "PLUGIN_MIN_PORT", "PLUGIN_MAX_PORT", "PLUGIN_CLIENT_CERT", "PLUGIN_MULTIPLEX_GRPC"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}
