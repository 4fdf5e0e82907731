package config

import (
	"errors"
	"io/fs"
	"os/user"
	"strings"
)

const envFileName = "pipe.env"

// environment is the process's variables over those of the env file. The
// file's never enter the process, so no child can inherit them.
type environment struct {
	process func(string) string
	path    string
	file    map[string]string
}

func (e environment) get(name string) string {
	if e.process != nil {
		if value := strings.TrimSpace(e.process(name)); value != "" {
			return value
		}
	}
	return e.file[name]
}

// home also works under systemd, which need not set HOME.
func (e environment) home() string {
	if home := e.process("HOME"); home != "" {
		return home
	}
	if current, err := user.Current(); err == nil {
		return current.HomeDir
	}
	return ""
}

func (e environment) secrets() []string {
	var secrets []string
	for name, value := range e.file {
		if soundsSecret(name) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// readEnvFile reads lines of NAME=value. A missing file is an empty one.
func readEnvFile(path string) (map[string]string, error) {
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	variables := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		name, value, found := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		name = strings.TrimSpace(name)
		if !found || !isVariableName(name) {
			return nil, &Error{File: path, Line: i + 1, Problem: "write each line as NAME=value"}
		}
		if variables[name], err = envValue(value); err != nil {
			return nil, &Error{File: path, Line: i + 1, Key: name, Problem: err.Error()}
		}
	}
	return variables, nil
}

func envValue(written string) (string, error) {
	value := strings.TrimSpace(written)
	if value == "" || value[0] != '"' && value[0] != '\'' {
		value, _, _ = strings.Cut(strings.ReplaceAll(written, "\t", " "), " #")
		if strings.ContainsAny(value, curlyQuotes) {
			return "", errors.New(curlyAdvice)
		}
		return strings.TrimSpace(value), nil
	}
	inside, rest, closed := strings.Cut(value[1:], value[:1])
	if rest = strings.TrimSpace(rest); !closed || rest != "" && rest[0] != '#' {
		return "", errors.New("the value must end with the quote that it starts with")
	}
	return inside, nil
}
