package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/bot/internal/setup"
)

func initCommand() *cobra.Command {
	var wizard setup.Wizard
	var unattended bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set Pipe up",
		Long: "Asks for a model key and chat tokens, checks them, learns who the admin is, and writes the config.\n" +
			"Secrets are taken from the environment first, never from flags, which other users could read:\n" +
			"GEMINI_API_KEY (or the provider's own), TELEGRAM_BOT_TOKEN, SLACK_BOT_TOKEN and SLACK_APP_TOKEN.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			named, _ := cmd.Flags().GetString("config")
			wizard.File, wizard.Out = cmp.Or(named, os.Getenv("PIPE_CONFIG"), usualConfigFile()), cmd.OutOrStdout()
			if !unattended {
				wizard.Prompter = setup.NewPrompter(cmd.InOrStdin(), wizard.Out)
			}
			if err := wizard.Run(cmd.Context()); err != nil {
				return err
			}
			fmt.Fprintln(wizard.Out, "\nStart Pipe with `systemctl enable --now pipe` or `pipe serve`. `pipe` alone opens a chat here.")
			return nil
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&unattended, "yes", "y", false, "ask nothing, and leave out what the flags and the environment do not give")
	flags.StringVar(&wizard.Model.Provider, "provider", "", "the model's provider, or none")
	flags.StringVar(&wizard.Model.Name, "model", "", "the model, if not the provider's usual one")
	flags.StringVar(&wizard.Model.BaseURL, "base-url", "", "the provider's address, if not its usual one")
	flags.StringSliceVar(&wizard.Telegram.Admins, "telegram-admin", nil, "an admin's user `ID`, in place of the one-time code")
	flags.StringVar(&wizard.Telegram.APIURL, "telegram-api-url", "", "a Bot API server of your own")
	flags.StringSliceVar(&wizard.Slack.Admins, "slack-admin", nil, "an admin's member `ID`, in place of the one-time code")
	flags.StringVar(&wizard.Slack.APIURL, "slack-api-url", "", "another address for Slack's API")
	flags.StringVar(&wizard.DataDir, "data-dir", "", "where Pipe keeps its state")
	flags.BoolVar(&wizard.Observe, "observe", false, "start in observe mode, which changes nothing")
	flags.BoolVar(&wizard.Offline, "offline", false, "contact no service")
	flags.BoolVar(&wizard.Force, "force", false, "replace a config that exists, keeping it as .old")
	return cmd
}

func usualConfigFile() string {
	home, err := os.UserHomeDir()
	if os.Geteuid() == 0 || err != nil {
		return "/etc/pipe/config.toml"
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "pipe", "config.toml")
}

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the config, keys, chats, Docker, sandbox and plugins",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			return setup.Diagnose(cmd.Context(), cfg, cmd.OutOrStdout())
		},
	}
}
