package classify

import (
	"slices"
	"strings"
)

const tarOptions = `-t|--list -x|--extract|--get -c|--create -d|--diff|--compare -f|--file= -v|--verbose -z|--gzip -j|--bzip2 -J|--xz --zstd -a
	-C|--directory= -p -P -O|--to-stdout --exclude= --wildcards --strip-components= --numeric-owner --full-time --totals
	-I|--use-compress-program= --to-command=!code --checkpoint-action=!code --remove-files!delete`

func tar(c *call) {
	args := slices.Clone(c.args)
	if first := at(args, 0); first != "" && first[0] != '-' {
		// In the old style each letter is an option, and their values follow.
		args = nil
		rest := c.args[1:]
		for _, letter := range first {
			args = append(args, "-"+string(letter))
			if o, _ := findOption(tarOptions, "-"+string(letter)); o.needsValue() {
				args, rest = append(args, at(rest, 0)), after(rest, 1)
			}
		}
		args = append(args, rest...)
	}
	a := c.parseWords(tarOptions, args)
	if !allListed("gzip pigz bzip2 pbzip2 xz zstd unzstd lz4", a.values("-I")) {
		c.changes(ReasonCode)
	}
	archive := a.value("-f")
	if host, _, ok := strings.Cut(archive, ":"); ok && !strings.Contains(host, "/") {
		c.ask(ReasonEgress)
	}
	switch {
	case a.has("-c"):
		for _, file := range a.operands {
			c.readTree(absolute(c.st.dir, a.value("-C")), file)
		}
		if archive != "" && archive != "-" {
			c.write(c.st.dir, archive, change{})
		}
		c.askWhy(ReasonUnknown, "It packs files into an archive, whose size and content Pipe cannot tell.")
	case a.has("-x"):
		c.askOpaque(ReasonCode, "It unpacks files that Pipe cannot see beforehand.")
	case !a.has("-t -d"):
		c.unrecognised()
	}
}

func compressor(c *call) {
	a := c.parse("-c|--stdout|--to-stdout -d|--decompress -t|--test -l|--list -k|--keep -f|--force -v|--verbose -q|--quiet -n -T=" + numeric)
	c.readAll(a.operands)
	if len(a.operands) > 0 && !a.has("-c -t -l") {
		c.askOpaque(ReasonDelete, "It replaces files with packed or unpacked ones, without a backup.")
	}
}

func unzip(c *call) {
	// unzip takes options only before the archive's name.
	if a := c.parse("-l -t -v -q -Z -o -d=" + ordered); !a.has("-l -t -v -Z") {
		c.askOpaque(ReasonCode, "It unpacks files that Pipe cannot see beforehand.")
	}
}
