package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/BurntSushi/toml"
)

const (
	fileName  = "config.toml"
	systemDir = "/etc/pipe"
)

// Load reads the file at path. If path is empty it takes $PIPE_CONFIG, the
// user's config directory or /etc/pipe, in that order, and with no file it
// returns the defaults. It never looks in the working directory, where a
// stranger may have left one. Every error wraps at least one *Error.
func Load(path string) (*Config, error) { return load(path, os.Getenv, systemDir) }

func load(path string, getenv func(string) string, systemDir string) (*Config, error) {
	env := environment{process: getenv}
	file, dir, err := locate(cmp.Or(path, getenv("PIPE_CONFIG")), env, systemDir)
	if err != nil {
		return nil, err
	}
	text := ""
	if file != "" {
		if text, err = readText(file); err != nil {
			return nil, err
		}
	}
	env.path = filepath.Join(dir, envFileName)
	if env.file, err = readEnvFile(env.path); err != nil {
		return nil, err
	}
	return parse(file, text, env)
}

// locate returns the config file, if any, and the directory of the env file.
func locate(named string, env environment, systemDir string) (file, dir string, err error) {
	if named != "" {
		if file, err = filepath.Abs(named); err != nil {
			return "", "", unreadable(named, err)
		}
		return file, filepath.Dir(file), nil
	}
	dirs := []string{systemDir}
	for _, base := range []string{env.process("XDG_CONFIG_HOME"), filepath.Join(env.home(), ".config")} {
		if filepath.IsAbs(base) {
			dirs = []string{filepath.Join(base, "pipe"), systemDir}
			break
		}
	}
	for _, dir := range dirs {
		// A file that cannot be examined counts, so that its limits are never silently dropped.
		if _, err := os.Lstat(filepath.Join(dir, fileName)); !errors.Is(err, fs.ErrNotExist) {
			return filepath.Join(dir, fileName), dir, nil
		}
	}
	for _, dir := range dirs {
		if _, err := os.Stat(filepath.Join(dir, envFileName)); err == nil {
			return "", dir, nil
		}
	}
	return "", dirs[0], nil
}

func parse(file, text string, env environment) (*Config, error) {
	var root toml.Primitive
	meta, err := toml.Decode(text, &root)
	if err != nil {
		return nil, syntaxError(file, text, err)
	}
	d := &decoder{file: file, meta: meta, env: env, lines: map[string]int{}, unset: map[string]string{}}
	c := &Config{File: file, EnvFile: env.path, env: env}
	d.section("", d.entries("", root), reflect.ValueOf(c).Elem())
	if len(d.mistakes) == 0 {
		c.finish(d)
		c.finishContainer(d)
	}
	if len(d.mistakes) > 0 {
		slices.SortStableFunc(d.mistakes, func(a, b *Error) int { return cmp.Compare(a.Line, b.Line) })
		var all []error
		for _, mistake := range d.mistakes[:min(len(d.mistakes), 20)] {
			all = append(all, mistake)
		}
		return nil, errors.Join(all...)
	}
	for key := range d.unset {
		d.explain(key, key, d.written(key))
	}
	c.Hints, c.secrets = append(d.hints, permissionHints(file, env.path)...), d.secrets
	c.lines = d.lines
	return c, nil
}

func permissionHints(file, envFile string) []string {
	var hints []string
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Mode()&0o002 != 0 {
		hints = append(hints, fmt.Sprintf("Any user can make themselves an admin by editing %s: run chmod o-w on it.", file))
	}
	if info, err := os.Stat(envFile); err == nil && info.Mode()&0o006 != 0 {
		hints = append(hints, fmt.Sprintf("Any user can get at the secrets in %s: run chmod 600 on it.", envFile))
	}
	return hints
}
