package redact

import (
	"encoding/base64"
	"strings"
)

// tokenShape is a credential that a prefix gives away.
type tokenShape struct {
	prefix string
	// rest is the least number of bytes after the prefix.
	rest int
	// body accepts those bytes.
	body func(byte) bool
	kind string
}

func isUpperOrDigit(c byte) bool { return isUpper(c) || isDigit(c) }
func isPath(c byte) bool         { return isToken(c) || c == '/' }

var tokenShapes = [...]tokenShape{
	{"AKIA", 16, isUpperOrDigit, "AWS key"},
	{"ASIA", 16, isUpperOrDigit, "AWS key"},
	{"sk-", 16, isToken, "API key"},
	{"sk_live_", 16, isAlnum, "Stripe key"},
	{"sk_test_", 16, isAlnum, "Stripe key"},
	{"rk_live_", 16, isAlnum, "Stripe key"},
	{"whsec_", 24, isBase64, "Stripe key"},
	{"ghp_", 20, isAlnum, "GitHub token"},
	{"gho_", 20, isAlnum, "GitHub token"},
	{"ghu_", 20, isAlnum, "GitHub token"},
	{"ghs_", 20, isAlnum, "GitHub token"},
	{"ghr_", 20, isAlnum, "GitHub token"},
	{"github_pat_", 20, isToken, "GitHub token"},
	{"glpat-", 20, isToken, "GitLab token"},
	{"glrt-", 20, isToken, "GitLab token"},
	{"xoxa-", 10, isToken, "Slack token"},
	{"xoxb-", 10, isToken, "Slack token"},
	{"xoxc-", 10, isToken, "Slack token"},
	{"xoxe-", 10, isToken, "Slack token"},
	{"xoxp-", 10, isToken, "Slack token"},
	{"xoxr-", 10, isToken, "Slack token"},
	{"xoxs-", 10, isToken, "Slack token"},
	{"xapp-1-", 10, isToken, "Slack token"},
	{"AIza", 30, isToken, "Google key"},
	{"GOCSPX-", 20, isToken, "Google key"},
	{"ya29.", 20, isName, "Google token"},
	{"gsk_", 30, isAlnum, "API key"},
	{"hf_", 30, isAlnum, "API key"},
	{"SG.", 60, isName, "API key"},
	{"npm_", 36, isAlnum, kindToken},
	{"pypi-AgE", 40, isToken, kindToken},
	{"dckr_pat_", 20, isToken, kindToken},
	{"dop_v1_", 40, isAlnum, kindToken},
	{"glsa_", 32, isToken, kindToken},
	{"hvs.", 24, isToken, kindToken},
	{"tskey-", 20, isToken, kindToken},
	{"SWMTKN-", 40, isToken, kindToken},
	{"AGE-SECRET-KEY-", 50, isAlnum, kindPrivateKey},
}

// findTokens hides credentials that need no label.
func (s *scanner) findTokens() {
	for i := 0; i < len(s.text); {
		if !isAlnum(s.text[i]) {
			i++
			continue
		}
		end := skip(s.text, i, isAlnum)
		next := s.tokenAt(i, end)
		if escape := s.escapeLength(i); next == 0 && escape > 0 && i+escape < end {
			next = s.tokenAt(i+escape, end)
		}
		i = max(end, next)
	}
	for _, hook := range [...]string{"hooks.slack.com/services/", "discord.com/api/webhooks/", "discordapp.com/api/webhooks/"} {
		for at := range occurrences(s.text, hook) {
			if start := at + len(hook); skip(s.text, start, isPath)-start >= 20 {
				s.hideCertain(start, skip(s.text, start, isPath), "webhook")
			}
		}
	}
}

// escapeLength measures what is left at i of an escape such as \n, %3D or a
// colour code, which would otherwise join the token after it.
func (s *scanner) escapeLength(i int) int {
	switch s.at(i - 1) {
	case '\\':
		return 1
	case '%':
		return 2
	case '[', ';':
		if end := skip(s.text, i, isDigit); s.at(end) == 'm' {
			return end + 1 - i
		}
	}
	return 0
}

// tokenAt hides the token that begins with the word from start to end. It
// returns where to look next, or 0.
func (s *scanner) tokenAt(start, end int) int {
	text := s.text[start:]
	switch {
	case s.at(end) == ':':
		if next := s.telegramToken(start, end); next > 0 {
			return next
		}
	case end-start > 6 && end-start < 18: // too long for a bare prefix, too short for a token
		if !strings.HasPrefix(text, "AIza") && !strings.HasPrefix(text, "eyJ") {
			return 0
		}
	}
	switch {
	case len(text) < 14 || isDigit(text[0]):
		return 0
	case strings.HasPrefix(text, "eyJ"):
		return s.webToken(start)
	case strings.HasPrefix(text, "LS0tLS1CRUdJTi"):
		return s.encodedKey(start)
	case end-start <= 6 && isSpace(s.at(end)):
		return 0
	}
	for i := range tokenShapes {
		shape := &tokenShapes[i]
		if shape.prefix[0] != text[0] || !strings.HasPrefix(text, shape.prefix) {
			continue
		}
		body := start + len(shape.prefix)
		stop := skip(s.text, body, shape.body)
		if stop-body < shape.rest {
			return 0
		}
		if shape.prefix != "sk-" || looksGenerated(s.text[body:stop]) {
			s.hideCertain(start, stop, shape.kind)
		}
		return stop
	}
	return 0
}

// looksGenerated tells a key from a name such as sk-ecdsa-sha2-nistp256.
func looksGenerated(body string) bool {
	for part := range strings.SplitSeq(body, "-") {
		if len(part) >= 16 {
			return true
		}
	}
	return holds(body, isUpper) && holds(body, isDigit)
}

func (s *scanner) telegramToken(start, colon int) int {
	id := skipBack(s.text, colon, isDigit)
	if digits := colon - id; digits < 6 || digits > 16 || id > start && !strings.HasSuffix(s.text[:id], "bot") {
		return 0
	}
	end := skip(s.text, colon+1, isToken)
	if secret := s.text[colon+1 : end]; len(secret) < 30 || len(secret) > 50 || !holds(secret, isUpper) {
		return 0
	}
	s.hideCertain(id, end, "Telegram token")
	return end
}

func (s *scanner) webToken(start int) int {
	end := skip(s.text, start, isName)
	token := strings.TrimRight(s.text[start:end], ".")
	if len(token) >= 24 && (strings.Count(token, ".") >= 2 || strings.Contains(token, ".eyJ")) {
		s.hideCertain(start, start+len(token), "JWT")
	}
	return end
}

// encodedKey hides a PEM key in base64, as Kubernetes stores them.
func (s *scanner) encodedKey(start int) int {
	end := skip(s.text, start, isBase64)
	head, _ := base64.StdEncoding.DecodeString(s.text[start:min(end, start+56)]) // a prefix is enough
	if strings.Contains(string(head), "PRIVATE KEY") {
		s.hideCertain(start, end, kindPrivateKey)
	}
	return end
}
