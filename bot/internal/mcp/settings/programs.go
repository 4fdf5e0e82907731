package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

// packageName checks the options of npx or uvx, and returns what they install.
// What follows the package is the server's own business.
func (s Server) packageName() (string, error) {
	var flags, valued []string
	switch s.Command {
	case "npx":
		flags, valued = []string{"-y", "--yes", "-q", "--quiet"}, []string{"-p", "--package"}
	case "uvx":
		flags, valued = []string{"-q", "--quiet"}, []string{"--from", "--with", "--python"}
	default:
		return "", fmt.Errorf("%q is refused: a server runs only in a container, through npx, uvx, docker run or an image", action.Shorten(s.Command, 60))
	}
	var installed string
	for args := s.Args; len(args) > 0; args = args[1:] {
		option, value, joined := strings.Cut(args[0], "=")
		switch {
		case strings.Contains(args[0], "${"):
			return "", errors.New("a reference cannot choose the package, which the approval has to show")
		case !strings.HasPrefix(option, "-") && installed == "":
			return args[0], nil
		case !strings.HasPrefix(option, "-"):
			return installed, nil
		case slices.Contains(valued, option):
			if !joined && len(args) > 1 && !strings.Contains(args[1], "${") {
				args, value = args[1:], args[1]
			}
			if option != "--with" && option != "--python" {
				installed = value
			}
		case !slices.Contains(flags, option):
			return "", refuseOption(s.Command, option, slices.Concat(flags, valued))
		}
	}
	return "", fmt.Errorf("%s needs a package in args", s.Command)
}

func refuseOption(program, option string, allowed []string) error {
	return fmt.Errorf("the %s option %q is refused; only %s are allowed", program, action.Shorten(option, 40), strings.Join(allowed, ", "))
}

func checkImage(image string) error {
	if !consistsOf(image, lower+upper+digits+"._-/:@") || !consistsOf(image[:1], lower+digits) {
		return errors.New("its image must be a name like registry.example.com/team/server:1.2")
	}
	return nil
}

// Pinned reports whether a container's package or image names one version.
func (s Server) Pinned() bool {
	if s.Image != "" {
		_, tag, _ := strings.Cut(s.Image[strings.LastIndex(s.Image, "/")+1:], ":")
		return strings.Contains(s.Image, "@sha256:") || isVersion(tag)
	}
	name, _ := s.packageName()
	at := strings.LastIndex(strings.ReplaceAll(name, "==", "=@"), "@")
	return at > 0 && isVersion(name[at+1:])
}

func isVersion(text string) bool {
	release, _, _ := strings.Cut(strings.TrimPrefix(text, "v"), "-")
	return consistsOf(release, digits+".") && strings.Count(release, ".") >= 2
}

// fromDockerRun turns "docker run" into an image. No option reaches Docker:
// the launcher builds the container by itself.
func (s Server) fromDockerRun() (Server, error) {
	if len(s.Args) == 0 || s.Args[0] != "run" || s.Image != "" {
		return s, errors.New("the args of docker must be run, options and one image")
	}
	flags := []string{"-i", "--interactive", "--rm", "--init"}
	env := map[string]string{}
	for args := s.Args[1:]; len(args) > 0; args = args[1:] {
		option, variable, joined := strings.Cut(args[0], "=")
		switch {
		case !strings.HasPrefix(option, "-"):
			s.Command, s.Image, s.Args, s.Env = "", args[0], args[1:], env
			return s, nil
		case option == "-e" || option == "--env":
			if !joined && len(args) > 1 {
				args, variable = args[1:], args[1]
			}
			name, value, given := strings.Cut(variable, "=")
			if !given {
				value, given = s.Env[name]
			}
			if !given {
				return s, errors.New("docker's -e names a variable that env lacks; Pipe's own environment is never passed on")
			}
			env[name] = value
		case !slices.Contains(flags, option):
			return s, refuseOption("docker", option, append(flags, "-e"))
		}
	}
	return s, errors.New("docker run needs an image")
}
