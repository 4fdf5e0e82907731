package access

import "strings"

// describe names a browser in words of our own, since admins read them and a
// stranger chooses the header. Browsers pose as each other, so order matters.
func describe(userAgent string) Device {
	first := func(otherwise string, signs ...[2]string) string {
		for _, sign := range signs {
			if strings.Contains(userAgent, sign[0]) {
				return sign[1]
			}
		}
		return otherwise
	}
	browser := first("Browser", [][2]string{
		{"Edg", "Edge"}, {"OPR/", "Opera"}, {"Firefox/", "Firefox"}, {"FxiOS/", "Firefox"},
		{"Chrome/", "Chrome"}, {"CriOS/", "Chrome"}, {"Safari/", "Safari"},
	}...)
	system := first("an unknown system", [][2]string{
		{"iPhone", "iPhone"}, {"iPad", "iPad"}, {"Android", "Android"}, {"Windows", "Windows"},
		{"Macintosh", "macOS"}, {"CrOS", "ChromeOS"}, {"Linux", "Linux"},
	}...)
	return Device{ID: strings.ToLower(browser + "-" + randomCode()), Kind: browser + " on " + system}
}
