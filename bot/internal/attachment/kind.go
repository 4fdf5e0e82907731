package attachment

import (
	"bytes"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// imageType returns the MIME type of a picture that every model takes, or "".
func imageType(data []byte) string {
	switch kind := http.DetectContentType(data); kind {
	case "image/png", "image/jpeg", "image/webp":
		return kind
	}
	return ""
}

// audioType returns the MIME type of a recording, or "". Containers that may
// also hold video count only for a voice message.
func audioType(data []byte, spoken bool) string {
	at := func(offset int, signature string) bool {
		return len(data) > offset && bytes.HasPrefix(data[offset:], []byte(signature))
	}
	switch {
	case at(0, "OggS\x00"):
		return "audio/ogg"
	case at(0, "RIFF") && at(8, "WAVE"):
		return "audio/wav"
	case at(0, "fLaC\x00"), at(0, "fLaC\x80"):
		return "audio/flac"
	case at(0, "ID3\x02"), at(0, "ID3\x03"), at(0, "ID3\x04"), at(0, "\xff\xfb"), at(0, "\xff\xf3"), at(0, "\xff\xf2"):
		return "audio/mpeg"
	case at(4, "ftypM4A"), spoken && at(4, "ftyp"):
		return "audio/mp4"
	case spoken && at(0, "\x1a\x45\xdf\xa3"):
		return "audio/webm"
	}
	return ""
}

// decodeText returns a text file as UTF-8, the only form in which redaction
// can find secrets. A byte that is not UTF-8 is read as Latin-1.
func decodeText(data []byte) (string, bool) {
	if order, ok := utf16Order(data); ok {
		var err error
		if data, err = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err != nil {
			return "", false
		}
	}
	data, ok := withoutHoles(bytes.TrimPrefix(data, []byte("\ufeff")))
	if !ok || bytes.HasPrefix(data, []byte("%PDF-")) {
		return "", false
	}
	var text strings.Builder
	var controls, foreign int
	for rest := data; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(rest[0])
			foreign++
		}
		if r < ' ' && !strings.ContainsRune("\a\b\t\n\v\f\r\x1b", r) {
			controls++
		}
		text.WriteRune(r)
		rest = rest[size:]
	}
	return text.String(), controls*100 <= len(data) && foreign*2 <= len(data)
}

// withoutHoles removes the few runs of zeros that a crash or a rotation leaves
// in a log. It reports false for zeros that look like a binary format's.
func withoutHoles(data []byte) ([]byte, bool) {
	const mostHoles, shortestHole = 3, 8
	var kept []byte
	for holes := 0; ; holes++ {
		start := bytes.IndexByte(data, 0)
		if start < 0 {
			kept = append(kept, data...)
			return kept, len(kept) > 0
		}
		rest := bytes.TrimLeft(data[start:], "\x00")
		if holes == mostHoles || len(data)-start-len(rest) < shortestHole {
			return nil, false
		}
		kept, data = append(kept, data[:start]...), rest
	}
}

// utf16Order recognises UTF-16 by its mark, or by a zero in every other byte.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	sample := data[:min(len(data), 4096)]
	var zeros [2]int
	for i, b := range sample {
		if b == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(half int) bool { return zeros[half]*3 > len(sample) && zeros[1-half]*20 < len(sample) }
	switch {
	case bytes.HasPrefix(data, []byte("\xfe\xff")), mostly(0):
		return unicode.BigEndian, true
	case bytes.HasPrefix(data, []byte("\xff\xfe")), mostly(1):
		return unicode.LittleEndian, true
	}
	return unicode.LittleEndian, false
}
