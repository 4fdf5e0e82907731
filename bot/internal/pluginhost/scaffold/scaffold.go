// Package scaffold writes a new plugin project that builds, and passes its
// test, without touching the network.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
)

const module = "github.com/pipe-chatops/pipe"

// maxName leaves room for the suffixes of the tool and the command.
const maxName = 24

//go:embed template
var templates embed.FS

type project struct {
	// Prefix is Name as it may appear in a tool's name.
	Name, Prefix string
	Checkout, Go string
	Requires     []string
}

// FindCheckout returns the clone of Pipe that holds one of the paths.
func FindCheckout(paths ...string) (string, bool) {
	for _, path := range paths {
		dir, err := filepath.Abs(path)
		for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if mod, _ := os.ReadFile(filepath.Join(dir, "go.mod")); bytes.HasPrefix(mod, []byte("module "+module+"\n")) {
				return dir, true
			}
		}
	}
	return "", false
}

// Write creates a project named after dir, built against the checkout, and
// returns its name. It overwrites nothing.
func Write(dir, checkout string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	name := strings.TrimPrefix(strings.ToLower(filepath.Base(dir)), "pipe-plugin-")
	if len(name) > maxName {
		err = fmt.Errorf("%q has over %d characters", name, maxName)
	} else {
		err = pluginhost.CheckName(name)
	}
	if err != nil {
		return "", fmt.Errorf("the plugin is named after its directory, so choose another: %w", err)
	}
	files, err := render(project{Name: name, Prefix: strings.ReplaceAll(name, "-", "_"), Checkout: checkout})
	if err != nil {
		return "", err
	}
	for file := range files {
		if _, err := os.Lstat(filepath.Join(dir, file)); !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("%s is in the way; choose a new or empty directory", filepath.Join(dir, file))
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	for file, content := range files {
		if err := os.WriteFile(filepath.Join(dir, file), content, 0o644); err != nil {
			return "", err
		}
	}
	return name, nil
}

func render(p project) (map[string][]byte, error) {
	mod, modErr := os.ReadFile(filepath.Join(p.Checkout, "go.mod"))
	sum, sumErr := os.ReadFile(filepath.Join(p.Checkout, "go.sum"))
	all, parseErr := template.ParseFS(templates, "template/*")
	if err := errors.Join(modErr, sumErr, parseErr); err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(mod)) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "go":
			p.Go = words[1]
		case slices.Contains(sdkModules(), words[0]):
			p.Requires = append(p.Requires, words[0]+" "+words[1])
		}
	}
	slices.Sort(p.Requires)
	files := map[string][]byte{"go.sum": sum}
	for _, t := range all.Templates() {
		var content bytes.Buffer
		if err := t.Execute(&content, p); err != nil {
			return nil, err
		}
		files[strings.TrimSuffix(t.Name(), ".tmpl")] = content.Bytes()
	}
	return files, nil
}

// sdkModules are those that the SDK imports, directly or not.
func sdkModules() []string {
	return strings.Fields(`github.com/fatih/color github.com/golang/protobuf github.com/google/jsonschema-go
		github.com/hashicorp/go-hclog github.com/hashicorp/go-plugin github.com/hashicorp/yamux github.com/mattn/go-colorable
		github.com/mattn/go-isatty github.com/oklog/run golang.org/x/net golang.org/x/sys golang.org/x/text
		google.golang.org/genproto/googleapis/rpc google.golang.org/grpc google.golang.org/protobuf`)
}
