package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/bot/internal/app"
	"github.com/pipe-chatops/pipe/bot/internal/inventory"
	"github.com/pipe-chatops/pipe/security/classify"
)

// maxCheckLine is far above the longest command that is judged, even escaped.
const maxCheckLine = 1 << 20

type checkFlags struct {
	json, jsonl, remote bool
	dir                 string
}

func checkCommand() *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check [--json] COMMAND | --jsonl",
		Short: "Say whether a command would run, ask or be refused, without running it",
		Long: "Judge a shell command as Pipe would, with your rules and protected names, and run nothing.\n" +
			"Put the command in single quotes, so that your own shell leaves it alone.",
		Example: "  pipe check 'sed -i s/8001/8000/ /etc/nginx/conf.d/shop.conf && nginx -s reload'\n" +
			`  echo '{"command": "df -h"}' | pipe check --jsonl`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// Flags may follow a quoted command; after a bare word they belong to it.
			if len(args) > 1 && strings.ContainsAny(args[0], " \t\n") {
				if err := cmd.Flags().Parse(args[1:]); err != nil {
					return err
				}
				args = append(args[:1:1], cmd.Flags().Args()...)
			}
			return runCheck(cmd, flags, args)
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().BoolVar(&flags.json, "json", false, "print the result as JSON")
	cmd.Flags().BoolVar(&flags.jsonl, "jsonl", false, `turn each input line {"command": ...} into a line of JSON`)
	cmd.Flags().BoolVar(&flags.remote, "remote", false, "judge for a remote target, whose files cannot be seen")
	cmd.Flags().StringVar(&flags.dir, "dir", ".", "judge as if run in `DIR`")
	return cmd
}

func runCheck(cmd *cobra.Command, flags checkFlags, args []string) error {
	if flags.jsonl == (len(args) > 0) {
		return errors.New("give either a command, as in: pipe check 'df -h', or --jsonl with commands on standard input")
	}
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	facts := app.Facts(cfg)
	if facts.Dir, err = filepath.Abs(flags.dir); err != nil {
		return fmt.Errorf("cannot find the working directory; name one with --dir: %w", err)
	}
	if facts.Remote = flags.remote; !facts.Remote {
		facts.Root = strings.TrimSuffix(cfg.Host.Root, "/")
		proxies := inventory.New(inventory.Options{Root: cfg.Host.Root})
		facts.ServedDomains = func() []string { return proxies.Domains(cmd.Context()) }
	}
	out := json.NewEncoder(cmd.OutOrStdout())
	out.SetEscapeHTML(false)
	switch {
	case flags.jsonl:
		// A filter has nothing to shut down, and may be waiting for input.
		signal.Reset(os.Interrupt, syscall.SIGTERM)
		return checkLines(cmd.InOrStdin(), out, facts)
	case flags.json:
		return out.Encode(classify.Command(strings.Join(args, " "), facts))
	}
	return explain(cmd.OutOrStdout(), classify.Command(strings.Join(args, " "), facts))
}

// checkLines answers every line that is not blank, a faulty one too, so that
// answers stay in step with questions.
func checkLines(in io.Reader, out *json.Encoder, facts classify.Facts) error {
	lines := bufio.NewReaderSize(in, maxCheckLine)
	for {
		line, err := lines.ReadSlice('\n')
		var result classify.Result
		if errors.Is(err, bufio.ErrBufferFull) {
			result = classify.Command(string(line), facts) // refused for its length
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = lines.ReadSlice('\n')
			}
		} else if len(bytes.TrimSpace(line)) > 0 {
			result = checkLine(line, facts)
		}
		if result.Verdict != 0 {
			if err := out.Encode(result); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read the commands: %w", err)
		}
	}
}

func checkLine(line []byte, facts classify.Facts) classify.Result {
	var question struct {
		Command *string `json:"command"`
	}
	if err := json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &question); err != nil || question.Command == nil {
		return classify.Result{
			Verdict: classify.Confirm, Reason: classify.ReasonUnknown, Reasons: []classify.Reason{classify.ReasonUnknown},
			Sentence: `This line is not a JSON object with a text under "command".`,
		}
	}
	return classify.Command(*question.Command, facts)
}
