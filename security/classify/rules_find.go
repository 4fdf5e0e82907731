package classify

import (
	"path"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/paths"
)

const (
	findFlags = `( ) ! , -a -and -o -or -not -true -false -empty -readable -writable -executable -nouser -nogroup -depth -d -xdev -mount
		-daystart -follow -noleaf -nowarn -ignore_readdir_race -prune -quit -print -print0 -ls`
	findTests = `-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -ilname -regextype -type -xtype -size -perm -user -group
		-uid -gid -links -inum -samefile -fstype -mtime -atime -ctime -mmin -amin -cmin -used -newer -anewer -cnewer -maxdepth -mindepth -context -printf`
	findNameTests = "-name -iname -path -ipath -wholename -iwholename -regex -iregex"
)

// search is a find command taken apart.
type search struct {
	// start holds the leading options and then the roots.
	start, roots []string
	// expression is what is left of it with each removal turned into -print0.
	expression []string
	commands   [][]string
	patterns   []string
	deletes    bool
	// selective means that some test narrows down what is found.
	selective bool
	// loose means that files could be found whose names match no pattern.
	loose     bool
	formatted bool
}

func find(c *call) {
	s := c.parseSearch()
	vetted := c.findsNoSecret(s)
	nearSecrets := slices.ContainsFunc(s.roots, func(root string) bool { return c.holdsSecrets(c.resolve(absolute(c.st.dir, root), true)) }) &&
		slices.ContainsFunc(s.patterns, func(pattern string) bool {
			return hasWildcard(pattern) && listed(".conf .yml .ini .xml .txt .php .py .properties", path.Ext(pattern))
		})
	if len(s.commands) == 0 {
		c.needs(ProfileQuery)
	}
	for _, command := range s.commands {
		c.feed(command, "{}", vetted && (!nearSecrets || searchesWords(command)))
	}
	c.stdout.nearSecrets = nearSecrets
	c.stdout.names = vetted && !s.formatted && (len(s.commands) == 0 || c.stdout.names)
	if !s.deletes {
		return
	}
	c.ask(ReasonDelete)
	for _, root := range s.roots {
		p := c.resolve(absolute(c.st.dir, root), true)
		if !s.selective {
			c.checkWipe(p)
		}
		c.checkChange(p, change{recursive: true})
		d := Delete{Path: p.real, Recursive: true}
		if len(s.commands) == 0 && c.ranking < Forbidden && !c.effects().Opaque {
			options := s.start[:len(s.start)-len(s.roots)]
			d.Lister = slices.Concat([]string{"find"}, options, []string{absolute(c.st.dir, root)}, s.expression)
		}
		c.recordDelete(d)
	}
}

func (c *call) parseSearch() search {
	var s search
	args := c.args
	for listed("-H -L -P", at(args, 0)) {
		s.start, args = append(s.start, args[0]), args[1:]
	}
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") && args[0] != "(" && args[0] != "!" {
		s.roots, args = append(s.roots, args[0]), args[1:]
	}
	if len(s.roots) == 0 {
		s.roots = []string{"."}
	}
	s.start = append(s.start, s.roots...)
	for len(args) > 0 {
		args = args[min(c.primary(&s, args), len(args)):]
	}
	return s
}

// primary takes one primary with its values, and returns how many words that is.
func (c *call) primary(s *search, args []string) int {
	word := args[0]
	switch {
	case word == "-delete":
		s.deletes = true
		s.expression = append([]string{"-depth"}, append(s.expression, "-print0")...)
		return 1
	case listed("-exec -execdir -ok -okdir", word):
		end := 1
		for end < len(args) && args[end] != ";" && (args[end] != "+" || args[end-1] != "{}") {
			end++
		}
		s.loose = s.loose || len(s.patterns) == 0
		if command := args[1:end]; removesEach(command) {
			s.deletes, s.expression = true, append(s.expression, "-print0")
		} else if at(args, end) == "+" {
			s.commands = append(s.commands, slices.Concat(command, []string{"{}"})) // there may be many
		} else {
			s.commands = append(s.commands, command)
		}
		if word != "-exec" && slices.ContainsFunc(after(args[:end], 2), func(arg string) bool { return arg != "{}" && !strings.HasPrefix(arg, "-") }) {
			c.dynamic("The directory in which " + word + " runs")
		}
		return end + 1
	case listed("-print -print0 -ls", word):
		s.loose, s.formatted = s.loose || len(s.patterns) == 0, s.formatted || word == "-ls"
		s.expression = append(s.expression, "-true")
		return 1
	case word == "-printf":
		s.formatted, s.expression = true, append(s.expression, "-true")
		return 2
	case listed(findFlags, word):
		negatesName := listed("! -not", word) && listed("-name -iname (", at(args, 1))
		orOther := listed("-o -or", word) && (!listed("-name -iname", at(args, 1)) || len(s.patterns) == 0)
		s.loose = s.loose || negatesName || orOther || word == "," || word == "-prune"
		s.selective = s.selective || word == "-empty"
		s.expression = append(s.expression, word)
		return 1
	case listed(findTests, word), len(word) == len("-newerXY") && strings.HasPrefix(word, "-newer"):
		if listed(findNameTests, word) && !listed("! -not", at(s.expression, len(s.expression)-1)) {
			s.patterns = append(s.patterns, at(args, 1))
		}
		s.selective = s.selective || !listed("-type -mindepth -maxdepth", word) && at(args, 1) != "*"
		s.expression = append(s.expression, word, at(args, 1))
		return 2
	case listed("-fprint -fprint0 -fls -fprintf", word):
		c.write(c.st.dir, at(args, 1), change{})
		c.askOpaque(ReasonUnknown, word+" makes find write a file.")
		return 2
	}
	c.askOpaque(ReasonUnknown, "Pipe does not know "+shown(word)+" in a find expression.")
	return 1
}

// removesEach recognises "rm -f {}", which does what -delete does.
func removesEach(command []string) bool {
	return listed("rm /bin/rm /usr/bin/rm", at(command, 0)) && allListed("-f -v -fv -r -rf -fr -- {}", command[1:])
}

// findsNoSecret reports whether the search can only turn up ordinary files, as
// far as their names tell.
func (c *call) findsNoSecret(s search) bool {
	if slices.ContainsFunc(s.patterns, findsSecret) {
		return false
	}
	narrow := len(s.patterns) > 0 && !s.loose && !slices.ContainsFunc(s.patterns, func(pattern string) bool { return !isConfigPattern(pattern) })
	return !slices.ContainsFunc(s.roots, func(root string) bool {
		p := c.resolve(absolute(c.st.dir, root), true)
		return p.class().Has(paths.Secret) || p.is(c.isPrivate) || !narrow && (c.holdsSecrets(p) || c.containsSecret(p))
	})
}

// findsSecret reports whether a pattern or regular expression names secrets.
func findsSecret(pattern string) bool {
	asGlob := strings.ToLower(strings.NewReplacer(`\`, "", ".*", "*", "$", "").Replace(pattern))
	return paths.NamesSecret(path.Base(pattern)) || paths.NamesSecret(path.Base(asGlob)) || paths.Of(path.Clean("/"+asGlob)).Has(paths.Secret) ||
		strings.Contains(pattern, "|") && mentions(asGlob, "env pem key id_")
}
