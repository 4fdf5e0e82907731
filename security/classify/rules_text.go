package classify

import (
	"path"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/paths"
)

func textRules() family {
	return family{
		"cat":        {judge: cat, feed: fedFiles},
		"head tail":  selector("-n|--lines= -c|--bytes= -s|--sleep-interval= --pid=" + numeric),
		"tac":        reader("-s|--separator="),
		"nl":         reader("-b= -d= -f= -h= -i= -l= -n= -s= -v= -w="),
		"cut":        reader("-d|--delimiter= -f|--fields= -c|--characters= -b|--bytes= --output-delimiter="),
		"paste":      reader("-d|--delimiters="),
		"column":     reader("-s|--separator= -o|--output-separator= -c= -N="),
		"od":         reader("-A= -j= -N= -t="),
		"hexdump hd": reader("-n= -s= -e= -f<"),
		"strings":    reader("-n= -t= -e="),
		"join":       reader("-t= -1= -2= -j= -o= -e= -a= -v="),
		"wc":         reader("--files0-from<"),
		"rev fold fmt expand unexpand pr comm cmp look tsort col colrm more": reader(""),
		"zcat bzcat xzcat": reader(""),
		"zstdcat lz4cat":   query(ProfileRead, "-f|--force -q").reading(),
		"md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum cksum sum": reader(""),
		"readelf":          reader(""),
		"less zless zmore": query(ProfileRead, "-N -S -R -r -F -X -n -i -I -M -E -e").reading(),
		"grep egrep fgrep": {judge: grep, feed: fedFiles},
		"zgrep zegrep zfgrep bzgrep xzgrep zstdgrep": {judge: grep, feed: fedFiles},
		"rg":                   {judge: ripgrep},
		"diff":                 {judge: diff, feed: fedFiles},
		"zdiff":                reader(""),
		"sort":                 {judge: sortLines},
		"uniq":                 {judge: uniq},
		"shuf":                 query(ProfileRead, "-n|--head-count= -i|--input-range= -e|--echo -r|--repeat -z -o|--output>"+gnu).reading(),
		"xxd":                  {judge: xxd},
		"base64 base32 basenc": {judge: base64Tool, feed: fedFiles},
		"iconv":                query(ProfileRead, "-f|--from-code= -t|--to-code= -c -l|--list -s -o|--output>"+gnu).reading(),
		"jq":                   {judge: jq},
		"yq":                   {judge: yq},
		"xmllint":              query(ProfileRead, "--noout --format --xpath= --nonet --html").reading(),
		"tr seq expr numfmt factor cal ncal basename dirname yes tput uuidgen": harmless(ProfileRead),
		"bc":             query(ProfileRead, "-l -q").reading(),
		"man":            query(ProfileRead, "-k -f -w -a").reading(),
		"whatis apropos": harmless(ProfileRead),
	}
}

// reading makes a query's operands count as files that it shows.
func (r rule) reading() rule {
	parse := r.judge
	r.judge = func(c *call) {
		parse(c)
		for _, arg := range c.args {
			if strings.HasPrefix(arg, "+") && strings.HasSuffix(c.name, "less") && !listed("+G +F", arg) {
				c.changes(ReasonCode)
			} else if strings.Contains(arg, "://") {
				c.ask(ReasonEgress)
			} else if !strings.HasPrefix(arg, "-") || slices.Contains(c.args, "--") {
				c.read(c.st.dir, arg)
			}
		}
	}
	return r
}

// selector is a reader that passes whole lines on, so file names stay names.
func selector(table string) rule {
	table += lenient + gnu
	return rule{feed: fedFiles, judge: func(c *call) {
		a := c.parse(table)
		c.readOperands(a)
		c.stdout.names = c.stdin.names && len(a.operands) == 0 && !a.has("-c")
	}}
}

func cat(c *call) {
	a := c.parse(lenient)
	plain := len(a.strangers) == 0
	if len(a.operands) == 1 && a.operands[0] != "-" && plain {
		c.stdout.file = c.read(c.st.dir, a.operands[0])
		c.stdout.literal = a.operands[0] == "/dev/null"
		return
	}
	c.readOperands(a)
	if plain && (len(a.operands) == 0 || slices.Equal(a.operands, []string{"-"})) {
		c.stdout = c.stdin
	}
}

const grepOptions = `-e|--regexp= -f|--file< -r|--recursive -R|--dereference-recursive -d|--directories= -D|--devices= -m|--max-count=
	-A|--after-context= -B|--before-context= -C|--context= -l|--files-with-matches -L|--files-without-match -c|--count -q|--quiet|--silent
	-v|--invert-match -o|--only-matching -z|--null-data --include= --exclude= --exclude-dir= --exclude-from< --label= --binary-files= --binary
	--group-separator= --color|--colour? -n|--line-number -b|--byte-offset -H|--with-filename` + lenient + gnu + numeric

func grep(c *call) {
	a := c.parse(grepOptions)
	recursive := a.has("-r -R") || strings.HasPrefix(a.value("-d"), "rec")
	c.searchText(a, recursive, a.values("--include"))
}

func ripgrep(c *call) {
	a := c.parse(`-e|--regexp= -f|--file< -i|--ignore-case -S|--smart-case -s -w|--word-regexp -x -F|--fixed-strings -P -U|--multiline -a|--text
		-n|--line-number -N|--no-line-number -H|--with-filename -I|--no-filename -l|--files-with-matches|--files -c|--count -q|--quiet -v|--invert-match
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
	// A key is base64, so a search for a plain word shows none of it.
	wordsOnly := !a.has("-v -A -B -C -NUMBER -z -f -U") && !slices.ContainsFunc(patterns, func(pattern string) bool { return !isWordPattern(pattern) })
	dumps := a.has("-v -z -f") || slices.ContainsFunc(patterns, func(pattern string) bool { return !hasWord(pattern) })
	hunts := slices.ContainsFunc(patterns, huntsCredentials)
	c.stdout.names = a.has("-l -L") && !hunts
	for _, file := range files {
		p := c.resolve(absolute(c.st.dir, file), true)
		keysOnly := p.is(func(dir string) bool {
			return listed("/etc/ssh /etc/letsencrypt", dir) || listed("ssl tls pki certs", path.Base(dir))
		})
		c.stdout.names = c.stdout.names && !c.holdsSecrets(p)
		if quiet || narrow && !hunts || wordsOnly && keysOnly {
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

func diff(c *call) {
	a := c.parse(`-r|--recursive -q|--brief -U= -C= -W|--width= -I= -x|--exclude= -X|--exclude-from< -L|--label= -F= --from-file< --to-file<` + lenient + gnu)
	for _, file := range slices.Concat(a.operands, a.values("--from-file --to-file")) {
		if a.has("-q") {
			c.read(c.st.dir, file)
		} else {
			c.readTree(c.st.dir, file) // diff opens a directory's files even without -r
		}
	}
}

func sortLines(c *call) {
	a := c.parse(`-b|--ignore-leading-blanks -d|--dictionary-order -f|--ignore-case -g|--general-numeric-sort -i -M|--month-sort
		-h|--human-numeric-sort -n|--numeric-sort -R|--random-sort -r|--reverse -V|--version-sort -c|--check? -C -m|--merge -s|--stable -u|--unique
		-z|--zero-terminated -k|--key= -t|--field-separator= -S|--buffer-size= --parallel= --sort= --debug
		-o|--output> -T|--temporary-directory=!unknown --compress-program=!code --files0-from=!dynamic --random-source<` + gnu)
	c.readAll(a.operands)
	c.stdout.names = c.stdin.names && len(a.operands) == 0
}

func uniq(c *call) {
	a := c.parse("-f|--skip-fields= -s|--skip-chars= -w|--check-chars=" + lenient + gnu)
	c.filterFiles(a.operands)
	c.stdout.names = c.stdin.names && len(c.args) == 0
}

// filterFiles judges the operands INPUT [OUTPUT].
func (c *call) filterFiles(operands []string) {
	c.read(c.st.dir, at(operands, 0))
	if len(operands) > 1 && operands[1] != "-" {
		c.write(c.st.dir, operands[1], change{content: c.stdout.derived()})
		c.askWhy(ReasonUnknown, "Its second file name makes "+c.name+" write a file.")
	}
}

func xxd(c *call) {
	a := c.parse("-l= -s= -c= -g= -o= -p -u -b -e -i -a -r")
	c.stdout.foreign = c.stdout.foreign || a.has("-r")
	c.filterFiles(a.operands)
}

func base64Tool(c *call) {
	a := c.parse("-d|--decode -D -w|--wrap=" + lenient + gnu)
	c.readOperands(a)
	c.stdout.foreign = true
}

func jq(c *call) {
	var files []string
	program := false
	for i := 0; i < len(c.args); i++ {
		switch arg := c.args[i]; {
		case arg == "--arg" || arg == "--argjson":
			i += 2
		case listed("--slurpfile --rawfile --argfile", arg):
			files = append(files, at(c.args, i+2))
			i += 2
		case arg == "--indent":
			i++
		case strings.HasPrefix(arg, "-") && arg != "-":
			c.parseWords(`-r|--raw-output -j|--join-output -c|--compact-output -s|--slurp -n|--null-input -e|--exit-status -S|--sort-keys -R|--raw-input
				-a|--ascii-output -C|--color-output -M|--monochrome-output -V --tab --stream --seq --unbuffered --raw-output0`, []string{arg})
		case !program:
			program = true
			c.checkQueryProgram(arg, "env $ENV", "import include input_filename")
		default:
			files = append(files, arg)
		}
	}
	c.readAll(files)
}

// checkQueryProgram looks through a jq or yq expression for the functions that
// read the environment or other files. Fields of the same names do not count.
func (c *call) checkQueryProgram(program, environment, files string) {
	for word := range strings.FieldsFuncSeq(program, func(r rune) bool { return r > 0x7f || !isLetter(byte(r)) && !strings.ContainsRune(`.$_"`, r) }) {
		function, _, _ := strings.Cut(word, ".")
		if function, _, _ = strings.Cut(function, `"`); listed(environment, function) {
			c.ask(ReasonSecret)
		} else if listed(files, function) {
			c.dynamic("What the expression loads")
		}
	}
}

func yq(c *call) {
	operands := c.parse("-r|--raw-output -o|--output-format= -p|--input-format= -P|--prettyPrint -y -c -e -M -C -N -I|--indent= -j").operands
	if listed("e eval ea eval-all", at(operands, 0)) {
		operands = operands[1:]
	}
	c.checkQueryProgram(at(operands, 0), "env strenv envsubst $ENV", "load load_str load_xml load_props load_base strload eval system import include")
	if first := at(operands, 0); len(operands) == 1 && !c.stdin.connected && !c.expanded || c.resolve(absolute(c.st.dir, first), true).info != nil {
		c.read(c.st.dir, first) // a lone operand may be the file
	}
	c.readAll(after(operands, 1))
}
