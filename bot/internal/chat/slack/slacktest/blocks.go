package slacktest

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
)

type textObject struct {
	Type, Text string
	Verbatim   bool
}

type block struct {
	Type     string
	Text     textObject
	Elements []json.RawMessage
}

func length(text string) int { return len(utf16.Encode([]rune(text))) }

// readBlocks checks m.Raw against Block Kit's limits and fills in what a
// person would see.
func readBlocks(m *chattest.Message, notification string) error {
	var blocks []block
	if err := json.Unmarshal([]byte(m.Raw), &blocks); err != nil {
		return err
	}
	if len(blocks) == 0 || len(blocks) > 50 {
		return fmt.Errorf("%d blocks", len(blocks))
	}
	var texts []string
	total := length(notification)
	for _, b := range blocks {
		switch b.Type {
		case "actions":
			if err := readButtons(m, b.Elements); err != nil {
				return err
			}
			continue
		case "context":
			if len(b.Elements) != 1 || json.Unmarshal(b.Elements[0], &b.Text) != nil {
				return errors.New("the fake takes a context of one text")
			}
		case "section":
		default:
			return fmt.Errorf("the fake has no %s block", b.Type)
		}
		text, err := b.Text.shown()
		if err != nil {
			return err
		}
		texts, total = append(texts, text), total+length(b.Text.Text)
	}
	if total > 13000 {
		return fmt.Errorf("msg_blocks_too_long: %d characters", total)
	}
	m.Text = strings.Join(texts, "\n")
	return nil
}

func readButtons(m *chattest.Message, elements []json.RawMessage) error {
	if len(elements) == 0 || len(elements) > 25 {
		return fmt.Errorf("%d actions", len(elements))
	}
	taken := map[string]bool{}
	for _, element := range elements {
		var button struct {
			Text         textObject
			Value, Style string
			ID           string `json:"action_id"`
		}
		err := json.Unmarshal(element, &button)
		label := button.Text.Text
		styled := button.Style == "" || button.Style == "primary" || button.Style == "danger"
		if err != nil || button.Text.Type != "plain_text" || label == "" || length(label) > 75 || len(button.Value) > 2000 || taken[button.ID] || !styled {
			return fmt.Errorf("bad button %s", element)
		}
		taken[button.ID] = true
		m.Buttons = append(m.Buttons, chattest.Button{Label: label, Data: button.Value})
	}
	return nil
}

// shown loses the marks that Slack would take for styles, meant or not.
func (o textObject) shown() (string, error) {
	switch {
	case o.Text == "" || length(o.Text) > 3000:
		return "", fmt.Errorf("a text of %d characters", length(o.Text))
	case o.Type == "plain_text":
		return o.Text, nil
	case !o.Verbatim || strings.Contains(o.Text, "<"):
		return "", fmt.Errorf("mrkdwn that could ping or disguise a link: %q", o.Text)
	}
	styles := regexp.MustCompile("(?s)```\n?(.*?)\n?```|`([^`\n]+)`|\\*([^*\n]+)\\*|\\b_([^\n]+?)_\\b|~([^~\n]+)~")
	return strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace(styles.ReplaceAllString(o.Text, "$1$2$3$4$5")), nil
}
