package kube

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/pipe-chatops/pipe/security/classify"
)

const (
	filters = "grep egrep fgrep head tail sort uniq wc cut tr column awk sed jq"
	// strayFlags would choose another cluster or identity. So would any that starts with --kube.
	strayFlags = "--context --cluster --server --user --token --username --password --client-key --client-certificate --certificate-authority --tls-server-name --insecure-skip-tls-verify"
)

var errNotOneCommand = errors.New("a cluster takes one kubectl or helm command with literal arguments, which may be piped into " +
	strings.ReplaceAll(filters, " ", ", ") + ". Send other commands one at a time")

// Pin returns the script with its one command aimed at the context, or says
// why that cannot be done. Pinning its result changes nothing. The script must
// have passed the classifier's limits on length and nesting.
func (c Context) Pin(script string) (string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return "", fmt.Errorf("it is not valid shell: %w", err)
	}
	if len(file.Stmts) != 1 || !isLiteral(file) {
		return "", errNotOneCommand
	}
	calls, ok := pipeline(file.Stmts[0])
	if !ok || slices.ContainsFunc(calls[1:], func(call *syntax.CallExpr) bool { return !isFilter(call, script) }) {
		return "", errNotOneCommand
	}
	// This also expands braces. The result is quoted, so the shell expands nothing again.
	args, err := expand.Fields(nil, calls[0].Args...)
	if err != nil || len(args) == 0 || args[0] != "kubectl" && args[0] != "helm" {
		return "", errNotOneCommand
	}
	program, flags, args := args[0], c.flags(args[0]), args[1:]
	if len(args) >= len(flags) && slices.Equal(args[:len(flags)], flags) {
		args = args[len(flags):]
	}
	if stray := strayArgument(args); stray != "" {
		return "", fmt.Errorf("this target is pinned to the context %s, so leave out %s; another cluster needs a target of its own", c.Name, stray)
	}
	words := slices.Concat([]string{program}, flags, args)
	for i, word := range words {
		if words[i], err = quote(word); err != nil {
			return "", errNotOneCommand
		}
	}
	return script[:calls[0].Pos().Offset()] + strings.Join(words, " ") + script[calls[0].End().Offset():], nil
}

// quote leaves a word such as --context=prod as it is, for the person who reads the card.
func quote(word string) (string, error) {
	if word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_=./:,@") == "" {
		return word, nil
	}
	if strings.ContainsRune(word, 0) {
		return "", errNotOneCommand
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'", nil
}

// isLiteral reports whether the tree holds nothing but commands, pipes and literal words.
func isLiteral(file *syntax.File) bool {
	literal := true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node.(type) {
		case nil, *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.CallExpr, *syntax.Redirect,
			*syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			literal = false
		}
		return literal
	})
	return literal
}

// pipeline returns the commands of a statement that is nothing but a pipeline.
func pipeline(stmt *syntax.Stmt) ([]*syntax.CallExpr, bool) {
	if stmt.Background || stmt.Negated || stmt.Coprocess || stmt.Cmd == nil {
		return nil, false
	}
	for _, redirect := range stmt.Redirs {
		harmless := redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc || redirect.Op == syntax.WordHdoc ||
			redirect.Op == syntax.DplOut && redirect.Word.Lit() == "1" || redirect.Op == syntax.RdrOut && redirect.Word.Lit() == "/dev/null"
		if !harmless || stmt.Cmd.End().After(redirect.Pos()) {
			return nil, false
		}
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return []*syntax.CallExpr{cmd}, true
	case *syntax.BinaryCmd:
		left, leftOK := pipeline(cmd.X)
		right, rightOK := pipeline(cmd.Y)
		return append(left, right...), leftOK && rightOK && cmd.Op == syntax.Pipe
	}
	return nil, false
}

// isFilter admits only plain reads, since awk and sed can start a second kubectl.
func isFilter(call *syntax.CallExpr, script string) bool {
	text := script[call.Pos().Offset():call.End().Offset()]
	return slices.Contains(strings.Fields(filters), call.Args[0].Lit()) && classify.Command(text, classify.Facts{}).Verdict == classify.Safe
}

// strayArgument returns the first argument that would leave the context, or "".
func strayArgument(args []string) string {
	verbSeen := false
	for i, arg := range args {
		// After an option that may take a value, any word may be that value.
		mayBeValue := i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") &&
			!slices.Contains(strings.Fields("-i -t -it -ti --stdin --tty"), args[i-1])
		name, _, _ := strings.Cut(strings.ReplaceAll(arg, "_", "-"), "=")
		switch {
		case arg == "--" && !mayBeValue && verbSeen:
			return ""
		case strings.HasPrefix(name, "--"):
			if strings.HasPrefix(name, "--kube") && name != "--kube-version" || slices.Contains(strings.Fields(strayFlags), name) {
				return name
			}
		case strings.HasPrefix(name, "-"):
			// Short options cluster, up to the first that takes a value.
			if strings.Contains(name[:strings.IndexAny(name+"n", "nolcLkv")], "s") {
				return "-s"
			}
		case arg == "config" && !verbSeen:
			return "the config command"
		default:
			verbSeen = verbSeen || !mayBeValue
		}
	}
	return ""
}
