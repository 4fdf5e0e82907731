package redact

import "strings"

const (
	// maxKey is more than a 16,384-bit RSA key takes in PEM.
	maxKey = 16 << 10
	// minKeyRun is the shortest base64 run that counts as a line of a key.
	minKeyRun = 32
	// maxKeyGap allows for encryption headers, and for a prefix on each line
	// as grep, diff and loggers add.
	maxKeyGap = 128
)

// findPrivateKeys hides PEM and PGP private keys. When one of the two armour
// lines is missing, the key is the base64 that adjoins the other.
func (s *scanner) findPrivateKeys() {
	begin, body := -1, 0
	for at := range occurrences(s.text, "PRIVATE KEY") {
		start, end, opens := s.armour(at)
		switch {
		case start < 0:
		case begin >= 0 && !opens && start-begin <= maxKey:
			s.hideCertain(begin, end, kindPrivateKey)
			begin = -1
		default:
			s.hideKeyAfter(begin, body)
			begin, body = start, end
			if !opens {
				begin = -1
				if first := s.keyBefore(start); first < start {
					s.hideCertain(first, end, kindPrivateKey)
				}
			}
		}
	}
	s.hideKeyAfter(begin, body)
	if begin >= 0 && len(s.text)-begin <= maxKey {
		s.open = min(s.open, begin)
	}
}

// armour returns the bounds of the BEGIN or END line around position at, or -1.
func (s *scanner) armour(at int) (start, end int, opens bool) {
	from := max(0, at-32)
	start = strings.LastIndex(s.text[from:at], "-----")
	if start < 0 {
		return -1, 0, false
	}
	start += from
	opens = strings.HasPrefix(s.text[start:], "-----BEGIN ")
	if !opens && !strings.HasPrefix(s.text[start:], "-----END ") {
		return -1, 0, false
	}
	end = at + len("PRIVATE KEY")
	if strings.HasPrefix(s.text[end:], " BLOCK") {
		end += len(" BLOCK")
	}
	return start, skip(s.upTo(end, 5), end, func(c byte) bool { return c == '-' }), opens
}

// hideKeyAfter hides the key, if any, whose armour is at begin and that has no end.
func (s *scanner) hideKeyAfter(begin, body int) {
	if begin < 0 {
		return
	}
	end := body
	for i := body; i < len(s.text) && i-end <= maxKeyGap && !strings.HasPrefix(s.text[i:], "-----"); i++ {
		run := skip(s.text, i, isBase64)
		if s.isKeyLine(i, run) {
			end = run
		}
		i = max(i, run-1)
	}
	if end > body {
		s.hideCertain(begin, end, kindPrivateKey)
	}
}

// keyBefore returns where the base64 lines that lead up to position end start.
func (s *scanner) keyBefore(end int) int {
	first := end
	for i := end; i > 0 && first-i <= maxKeyGap && end-i <= maxKey && !strings.HasSuffix(s.text[:i], "-----"); i-- {
		run := skipBack(s.text, i, isBase64)
		if s.isKeyLine(run, i) {
			first = run
		}
		i = min(i, run+1)
	}
	return first
}

// isKeyLine accepts a long base64 run, or a short one that fills its line, as
// the last line of a key and a line that was cut do.
func (s *scanner) isKeyLine(start, end int) bool {
	run := s.text[start:end]
	if !holds(run, isUpper) {
		return false
	}
	if len(run) >= minKeyRun {
		return true
	}
	if strings.Contains(strings.TrimRight(run, "="), "=") {
		return false
	}
	opensLine := isBreak(s.at(skipBack(s.text, start, isBlank)-1)) || s.at(start-1) == '\\'
	return opensLine && (isBreak(s.at(end)) || s.at(end) == '\\')
}
