// Package kube reaches a Kubernetes cluster, or one pod in it, through the
// kubectl and helm on Pipe's own server.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/runner"
)

// Context is one context of a kubeconfig.
type Context struct {
	Name string
	// Kubeconfig defaults to kubectl's own choice, and Namespace to the context's.
	Kubeconfig, Namespace string
}

// flags returns the options that aim kubectl or helm at the context.
func (c Context) flags(program string) []string {
	flags := []string{"--context=" + c.Name}
	if program == "helm" {
		flags[0] = "--kube-context=" + c.Name
	}
	if c.Kubeconfig != "" {
		flags = append(flags, "--kubeconfig="+c.Kubeconfig)
	}
	if c.Namespace != "" {
		flags = append(flags, "--namespace="+c.Namespace)
	}
	return flags
}

func (c Context) kubectl(args ...string) []string {
	return slices.Concat([]string{"kubectl"}, c.flags("kubectl"), args)
}

// ask returns what a kubectl command of Pipe's own printed.
func (c Context) ask(ctx context.Context, args ...string) (string, error) {
	stdout, stderr := runner.NewCapture(0), runner.NewCapture(0)
	code, err := runner.Relay(ctx, c.kubectl(args...), nil, stdout, stderr)
	if err == nil && code != 0 {
		err = complaint(stderr, code)
	}
	return stdout.Output().String(), err
}

func complaint(stderr *runner.Capture, code int) error {
	text := strings.TrimSpace(stderr.Output().String())
	return errors.New("kubectl: " + cmp.Or(text[strings.LastIndexByte(text, '\n')+1:], fmt.Sprintf("exit code %d", code)))
}

// Identify returns the address and the namespace that the kubeconfig gives the context.
func (c Context) Identify(ctx context.Context) (string, error) {
	return c.ask(ctx, "config", "view", "--minify", "--output=jsonpath={.clusters[0].cluster.server} {.contexts[0].context.namespace}")
}

// Cluster is a runner.Machine on which a script is one kubectl or helm command.
type Cluster struct {
	Context Context
	// Local runs the command and its filters.
	Local runner.Machine
}

// Run implements runner.Machine. It pins even a script that the gate has seen
// pinned, so that nothing reaches the default context by another way.
func (c Cluster) Run(ctx context.Context, request runner.Request) (_ runner.Result, err error) {
	if request.Script, err = c.Context.Pin(request.Script); err != nil {
		return runner.Result{}, err
	}
	return c.Local.Run(ctx, request)
}

// Pod starts programs in one container of a pod. It implements remote.Transport.
type Pod struct {
	Context Context
	Name    string
	// Container defaults to the pod's first.
	Container string
}

// Identify returns the pod's uid, which changes when it is made anew.
func (p Pod) Identify(ctx context.Context) (string, error) {
	return p.Context.ask(ctx, "get", "pod", p.Name, "--output=jsonpath={.metadata.uid}")
}

// Exec implements remote.Transport.
func (p Pod) Exec(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	args := []string{"exec", "--stdin", p.Name}
	if p.Container != "" {
		args = append(args, "--container="+p.Container)
	}
	complaints := runner.NewCapture(0)
	code, err := runner.Relay(ctx, p.Context.kubectl(slices.Concat(args, []string{"--"}, argv)...), stdin, stdout, io.MultiWriter(stderr, complaints))
	// Only this line tells the program's exit code from a failure of kubectl's own.
	if err == nil && code != 0 && !strings.Contains(complaints.Output().String(), "command terminated with exit code") {
		err = complaint(complaints, code)
	}
	return code, err
}
