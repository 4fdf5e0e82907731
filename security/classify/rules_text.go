package classify

import (
	"slices"
	"strings"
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
		"sdiff diff3":          query(ProfileRead, "-s -l -b -i -W -w= -m -a").reading(),
		"objdump nm":           query(ProfileRead, "-p -f -h -x -t -T -d -D -C -u -g").reading(),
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
		"tr seq expr numfmt factor cal ncal basename dirname yes tput uuidgen zdump": harmless(ProfileRead),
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
			} else if strings.HasPrefix(arg, "@") {
				c.dynamic("Which options the file " + shown(arg) + " adds")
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
		-h|--human-numeric-sort -n|--numeric-sort -R|--random-sort -r|--reverse -V|--version-sort -c|--check -C -m|--merge -s|--stable -u|--unique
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
	a := c.parse("-l= -s= -c= -g= -o= -p|-ps|-plain -u -b -e -i -a -r" + oneDash)
	c.stdout.foreign = c.stdout.foreign || a.has("-r")
	c.filterFiles(a.operands)
}

func base64Tool(c *call) {
	a := c.parse("-d|--decode -D -w|--wrap=" + lenient + gnu)
	c.readOperands(a)
	c.stdout.foreign = true
}
