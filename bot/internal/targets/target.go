// Package targets is the other machines that Pipe manages: their registry, the
// way from a name to a machine, and the tools and commands that use them.
package targets

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/runner/kube"
	"github.com/pipe-chatops/pipe/bot/internal/runner/ssh"
)

const (
	maxName        = 32
	maxDescription = 120
	maxField       = 253

	lowerAlphanumeric = "abcdefghijklmnopqrstuvwxyz0123456789"
	alphanumeric      = lowerAlphanumeric + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// Kind is how a target is reached.
type Kind string

// The kinds of target.
const (
	SSH        Kind = "ssh"
	Docker     Kind = "docker"
	Kubernetes Kind = "kubernetes"
	Local      Kind = "local"
)

// Target is one file of the registry, and the arguments with which it is added.
type Target struct {
	Name        string `toml:"-" json:"name,omitempty" jsonschema:"Lower-case letters, digits, - and _."`
	Kind        Kind   `toml:"kind" json:"kind,omitempty" jsonschema:"ssh, docker, kubernetes or local."`
	Description string `toml:"description,omitempty" json:"description,omitempty"`

	Host         string `toml:"host,omitempty" json:"host,omitempty" jsonschema:"ssh: an address, or an alias from the ssh config."`
	User         string `toml:"user,omitempty" json:"user,omitempty" jsonschema:"ssh, docker."`
	Port         int    `toml:"port,omitzero" json:"port,omitempty" jsonschema:"ssh."`
	IdentityFile string `toml:"identity_file,omitempty" json:"identity_file,omitempty" jsonschema:"ssh: the path of a key on Pipe's server."`

	Container  string `toml:"container,omitempty" json:"container,omitempty" jsonschema:"docker; kubernetes with pod."`
	Context    string `toml:"context,omitempty" json:"context,omitempty" jsonschema:"kubernetes, required."`
	Kubeconfig string `toml:"kubeconfig,omitempty" json:"kubeconfig,omitempty" jsonschema:"kubernetes: a path."`
	Namespace  string `toml:"namespace,omitempty" json:"namespace,omitempty" jsonschema:"kubernetes."`
	Pod        string `toml:"pod,omitempty" json:"pod,omitempty" jsonschema:"kubernetes: run inside this pod instead of against the cluster."`
}

// IsCluster reports whether the target takes kubectl and helm commands instead of scripts.
func (t Target) IsCluster() bool { return t.Kind == Kubernetes && t.Pod == "" }

// Address says where the target is, for people to read.
func (t Target) Address() string {
	join := func(parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/")
	}
	user := ""
	if t.User != "" {
		user = t.User + "@"
	}
	switch {
	case t.Kind == SSH && t.Port != 0:
		return user + net.JoinHostPort(t.Host, strconv.Itoa(t.Port))
	case t.Kind == SSH:
		return user + t.Host
	case t.Kind == Docker:
		return user + t.Container
	case t.Kind == Kubernetes:
		return join(t.Context, t.Namespace, t.Pod, t.Container)
	default:
		return "this server"
	}
}

// String describes the target in a line.
func (t Target) String() string {
	kind := string(t.Kind)
	if t.IsCluster() {
		kind += " cluster"
	} else if t.Kind == Kubernetes {
		kind += " pod"
	}
	return strings.TrimSuffix(fmt.Sprintf("%s: %s, %s - %s", t.Name, kind, t.Address(), t.Description), " - ")
}

func (t Target) destination() ssh.Destination {
	return ssh.Destination{Host: t.Host, User: t.User, Port: t.Port, IdentityFile: t.IdentityFile}
}

func (t Target) context() kube.Context {
	return kube.Context{Name: t.Context, Kubeconfig: t.Kubeconfig, Namespace: t.Namespace}
}

// field is a setting whose text ends up among a program's arguments.
type field struct {
	name  string
	value *string
	// marks may appear beside letters and digits, but not first.
	marks string
	// kinds may have the field, and requiredBy must.
	kinds      []Kind
	requiredBy Kind
	isPath     bool
}

func (t *Target) fields() []field {
	return []field{
		{name: "host", value: &t.Host, marks: "._:-", kinds: []Kind{SSH}, requiredBy: SSH},
		{name: "user", value: &t.User, marks: "._@:-", kinds: []Kind{SSH, Docker}},
		{name: "identity_file", value: &t.IdentityFile, marks: "/._@+-", kinds: []Kind{SSH}, isPath: true},
		{name: "container", value: &t.Container, marks: "._-", kinds: []Kind{Docker, Kubernetes}, requiredBy: Docker},
		{name: "context", value: &t.Context, marks: "._:/@-", kinds: []Kind{Kubernetes}, requiredBy: Kubernetes},
		{name: "kubeconfig", value: &t.Kubeconfig, marks: "/._@+-", kinds: []Kind{Kubernetes}, isPath: true},
		{name: "namespace", value: &t.Namespace, marks: "-", kinds: []Kind{Kubernetes}},
		{name: "pod", value: &t.Pod, marks: ".-", kinds: []Kind{Kubernetes}},
	}
}

func (f field) check(kind Kind) error {
	value := *f.value
	switch {
	case value == "" && kind == f.requiredBy:
		return fmt.Errorf("a target of kind %s needs %s", kind, f.name)
	case value == "":
		return nil
	case !slices.Contains(f.kinds, kind):
		return fmt.Errorf("a target of kind %s has no %s; leave it out", kind, f.name)
	case f.isPath && !path.IsAbs(value):
		return fmt.Errorf("%s must be an absolute path on Pipe's server", f.name)
	case len(value) > maxField || strings.Trim(value, alphanumeric+f.marks) != "" || value[0] == '-':
		return fmt.Errorf("%s may hold up to %d letters, digits and the marks %s, and cannot start with -", f.name, maxField, f.marks)
	}
	return nil
}

// CheckName says why a text cannot be the name of a target, or of a worker on one.
func CheckName(name string) error {
	if name == "" || len(name) > maxName || strings.Trim(name, lowerAlphanumeric+"-_") != "" || name[0] == '-' || name[0] == '_' {
		return fmt.Errorf("%q is not a usable name: write up to %d lower-case letters, digits, - and _, as in web-1", action.Shorten(name, 2*maxName), maxName)
	}
	return nil
}

func (t Target) check() error {
	if err := CheckName(t.Name); err != nil {
		return err
	}
	switch {
	case t.Name == action.AllTargets || t.Name == action.HostTarget:
		return fmt.Errorf("the name %s is reserved; choose another", t.Name)
	case !slices.Contains([]Kind{SSH, Docker, Kubernetes, Local}, t.Kind):
		return errors.New("kind must be ssh, docker, kubernetes or local")
	case utf8.RuneCountInString(t.Description) > maxDescription || strings.ContainsFunc(t.Description, func(r rune) bool { return !unicode.IsPrint(r) }):
		return fmt.Errorf("description must be one line of at most %d characters", maxDescription)
	case t.Port != 0 && t.Kind != SSH:
		return fmt.Errorf("a target of kind %s has no port; leave it out", t.Kind)
	case t.Port < 0 || t.Port > 65535:
		return errors.New("port must be from 1 to 65535")
	case strings.Contains(t.Host, ":") && net.ParseIP(t.Host) == nil:
		return errors.New("host must be a name or an address alone; the port has a field of its own")
	case t.IsCluster() && t.Container != "":
		return errors.New("container needs the pod that it is in")
	}
	var err error
	for _, f := range t.fields() {
		err = cmp.Or(err, f.check(t.Kind))
	}
	return err
}
