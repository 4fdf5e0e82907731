package classify

import (
	"path"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/paths"
)

const grepOptions = `-e|--regexp= -f|--file< -r|--recursive -R|--dereference-recursive -d|--directories= -D|--devices= -m|--max-count=
	-A|--after-context= -B|--before-context= -C|--context= -l|--files-with-matches -L|--files-without-match -c|--count -q|--quiet|--silent
	-v|--invert-match -o|--only-matching -z|--null-data -Z|--null --include= --exclude= --exclude-dir= --exclude-from< --label= --binary-files= --binary
	--group-separator= --color|--colour? -n|--line-number -b|--byte-offset -H|--with-filename` + lenient + gnu + numeric

func grep(c *call) {
	a := c.parse(grepOptions)
	recursive := a.has("-r -R") || strings.HasPrefix(a.value("-d"), "rec")
	c.searchText(a, recursive, a.values("--include"))
}

func ripgrep(c *call) {
	a := c.parse(`-e|--regexp= -f|--file< -i|--ignore-case -S|--smart-case -s -w|--word-regexp -x -F|--fixed-strings -P -U|--multiline -a|--text
		-n|--line-number -N|--no-line-number -H|--with-filename -I|--no-filename -l|--files-with-matches|--files -c|--count|--count-matches -q|--quiet -v|--invert-match
		--no-config --trim --heading --column --vimgrep -b|--byte-offset --max-filesize= -j|--threads= --one-file-system
		-o|--only-matching -A|--after-context= -B|--before-context= -C|--context= -m|--max-count= -g|--glob= -t|--type= -T|--type-not= -u -z -L
		--hidden --no-ignore --no-heading --no-messages --color= --json --stats --max-depth= --sort= -M|--max-columns= --pre=!code`)
	if slices.Contains(c.args, "--files") {
		a.operands = append([]string{""}, a.operands...)
	}
	piped := (c.stdin.connected || c.expanded) && len(a.operands) <= 1 && !a.has("-e -f")
	c.searchText(a, !piped, slices.DeleteFunc(a.values("-g"), func(glob string) bool { return strings.HasPrefix(glob, "!") }))
}

// searchText judges grep and its like. Only files that match includes are opened.
func (c *call) searchText(a arguments, recursive bool, includes []string) {
	patterns, files := a.values("-e"), a.operands
	if !a.has("-e -f") && len(files) > 0 {
		patterns, files = files[:1], files[1:]
	}
	if !recursive {
		c.readAll(files)
		c.stdout.names = a.has("-l -L") || c.stdin.names && len(files) == 0 && !a.has("-o")
		return
	}
	if len(files) == 0 {
		files = []string{"."}
	}
	quiet := a.has("-l -L -c -q")
	narrow := len(includes) > 0 && !slices.ContainsFunc(includes, func(glob string) bool { return !isConfigPattern(glob) })
	wordsOnly := !a.has("-v -A -B -C -NUMBER -z -f -U") && !slices.ContainsFunc(patterns, func(pattern string) bool { return !isWordPattern(pattern) })
	dumps := a.has("-v -z -f") || slices.ContainsFunc(patterns, func(pattern string) bool { return !hasWord(pattern) })
	hunts := slices.ContainsFunc(patterns, huntsCredentials)
	c.stdout.names = a.has("-l -L") && !hunts
	for _, file := range files {
		p := c.resolve(absolute(c.st.dir, file), true)
		c.stdout.names = c.stdout.names && !c.holdsSecrets(p)
		if quiet || narrow && !hunts && (!dumps || !c.holdsSecrets(p)) || wordsOnly && c.wordsShowNoSecret(p, patterns) {
			c.read(c.st.dir, file)
			continue
		}
		c.readTree(c.st.dir, file)
		if dumps && c.containsSecret(p) {
			c.askWhy(ReasonSecret, "It would print much of "+shown(p.given)+", which holds credentials.")
		}
		if hunts && !p.is(func(dir string) bool {
			return paths.Within(dir, "/var/log") || paths.Of(dir).Has(paths.Access|paths.WebConfig)
		}) {
			c.askWhy(ReasonSecret, "It searches a whole directory for credentials.")
		}
	}
	if !quiet && slices.ContainsFunc(includes, paths.NamesSecret) {
		c.ask(ReasonSecret)
	}
}

// wordsShowNoSecret reports whether plain words can be searched for in a
// directory of configuration, although secrets may be kept there too.
func (c *call) wordsShowNoSecret(p place, words []string) bool {
	switch dir := paths.OnHost(p.real); {
	case listed("/etc/ssh /etc/letsencrypt", dir), listed("ssl tls pki certs", path.Base(dir)):
		return true // a key is base64, and holds no words
	case slices.ContainsFunc(words, func(word string) bool {
		return huntsCredentials(word) || mentions(strings.ToLower(word), "pass word ssw")
	}):
		return false
	case dir == "/etc/mysql":
		return true // only the password's own line is secret
	default:
		return path.Dir(dir) == "/etc" && !c.facts.Remote && !strings.ContainsAny(dir, "*?[") && !c.containsSecret(p)
	}
}

// isConfigPattern accepts patterns such as *.conf, which pass over the secrets
// that are kept among configuration.
func isConfigPattern(glob string) bool {
	extension := path.Ext(glob)
	return isName(strings.TrimPrefix(extension, ".")) && !paths.NamesSecret(glob) && !listed(".json .cnf .toml .yaml .bak", extension)
}

func isWordPattern(pattern string) bool {
	for alternative := range strings.SplitSeq(strings.NewReplacer(`\|`, "|", `\s*`, "", "^", "", "(", "", ")", "", "#?", "").Replace(pattern), "|") {
		if len(alternative) < 4 || !isName(strings.ReplaceAll(alternative, " ", "_")) || strings.Count(alternative, ".")*4 > len(alternative) {
			return false
		}
	}
	return true
}

// hasWord reports whether every alternative of a pattern needs some plain text.
func hasWord(pattern string) bool {
	for alternative := range strings.SplitSeq(pattern, "|") {
		if !slices.ContainsFunc(strings.FieldsFunc(alternative, func(r rune) bool { return strings.ContainsRune(`\.*+?[]{}()^$-`, r) }), func(text string) bool { return len(text) >= 3 }) {
			return false
		}
	}
	return true
}

func huntsCredentials(pattern string) bool {
	lower := strings.ToLower(pattern)
	return (namesCredential(lower) || mentions(pattern, "PRIVATE AKIA")) &&
		!mentions(lower, "authentication failed invalid certificate_key server_tokens permitempty")
}
