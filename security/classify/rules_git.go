package classify

import (
	"path"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/paths"
)

func gitRules() family { return family{"git": {judge: git}} }

// gitShowOptions names the options of git's inspecting commands that write, run
// or read something else. None takes the next word harmlessly, as the
// subcommands disagree about which letters do.
const gitShowOptions = ` --output> --ext-diff!code --textconv!code --filters!code --open-files-in-pager?!code --show-signature!code --contents< --no-index
	--text --filter --exclude --exclude-from< --ignore-revs-file< --pathspec-from-file< --no-exclude-standard!secret --help!code` + lenient + gnu

const gitInspections = `status log show diff shortlog blame annotate describe rev-parse rev-list ls-files ls-tree cat-file grep show-ref for-each-ref
	merge-base name-rev count-objects verify-pack check-attr check-ignore diff-tree diff-files diff-index whatchanged cherry show-branch range-diff version`

func git(c *call) {
	a := c.parse("-C= -P|--no-pager --no-optional-locks -v --git-dir= --work-tree= -c= --exec-path?!code" + ordered)
	for _, setting := range a.values("-c") {
		if !begins(setting, "color. core.quotepath= user.name= user.email= advice.") && setting != "core.pager=cat" {
			c.askOpaque(ReasonCode, "A git setting can make it run any program.")
		}
	}
	inner := *c
	for _, dir := range a.values("-C") {
		inner.st.dir = absolute(inner.st.dir, dir)
	}
	inner.args = after(a.operands, 1)
	verb := at(a.operands, 0)
	if verb == "" || inner.gitReads(verb) {
		if a.has("--work-tree") {
			c.readTree(inner.st.dir, a.value("--work-tree"))
		}
		return
	}
	if a.has("--git-dir --work-tree") {
		c.unrecognised()
	}
	inner.gitChanges(verb)
	p := c.resolve(inner.st.dir, true)
	c.touchPath(p, !c.isFoundation(p) && (c.facts.Remote || c.exists(absolute(p.real, ".git"))))
	if c.facts.Remote {
		c.ask(ReasonRemote)
	}
	c.askByClass(p, p.class()&(paths.Access|paths.Startup|paths.System))
	if c.facts.Workshop != "" && paths.Within(p.real, c.resolve(c.facts.Workshop, true).real) {
		c.askWhy(ReasonCode, "Code in the workshop can plant hooks that git would run on the server.")
	}
	if strings.Contains(p.real, unknown) {
		c.dynamic("Which repository it means")
	} else {
		c.effects().Repos = appendNew(c.effects().Repos, RepoOp{Dir: p.real, Verb: verb})
	}
	if !listed("fetch add commit push", verb) {
		c.rewritten = append(c.rewritten, p.real)
	}
}

// gitReads judges the uses of a subcommand that only read, and reports false
// for any other.
func (c *call) gitReads(verb string) bool {
	first := at(c.args, 0)
	switch {
	case listed(gitInspections, verb), verb == "stash" && listed("list show", first), verb == "reflog" && !listed("expire delete drop write", first):
		c.gitInspect(verb)
		return true
	case verb == "branch":
		return listsRefs(c.args, "-a|--all -r|--remotes -v|--verbose --show-current")
	case verb == "tag":
		return listsRefs(c.args, "-n?")
	case verb == "config":
		return c.gitConfig()
	case verb == "fsck":
		return allListed("--full --no-dangling --no-progress --unreachable --connectivity-only", c.args)
	case verb == "clean":
		a := parseArguments("-n|--dry-run -d -x -X", c.args)
		return a.has("-n") && len(a.strangers) == 0
	case verb == "ls-remote" || verb == "remote" && first == "show":
		a := parseArguments("-h|--heads -t|--tags --refs -n -q", c.args)
		remote := at(slices.DeleteFunc(a.operands, func(word string) bool { return word == "show" }), 0)
		c.needs(ProfileQuery)
		return len(a.strangers) == 0 && (remote == "" || c.isRemoteName(remote))
	}
	words := slices.DeleteFunc(append([]string{verb}, c.args...), func(word string) bool { return listed("-v --verbose -q --quiet --recursive --porcelain --short", word) })
	return longestPhrase("remote:$ remote:get-url worktree:list submodule:$ submodule:status symbolic-ref:HEAD:$ symbolic-ref:refs/remotes/origin/HEAD:$ notes:list notes:show:$", words) > 0
}

func (c *call) gitInspect(verb string) {
	letters := "-S? -G? -L?"
	switch verb {
	case "grep":
		letters = "-O?!code -e? -f|--file< --untracked!secret"
	case "blame", "annotate":
		letters = "-L? -S<"
	}
	a := c.parseWords(letters+gitShowOptions, slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool { return arg == "--" }))
	if !listed("log show diff blame annotate cat-file grep stash whatchanged diff-tree diff-files diff-index", verb) {
		return
	}
	if verb == "log" && !slices.ContainsFunc(c.args, func(arg string) bool { return begins(arg, "-p -u -U -L -c --patch --cc --word-diff --unified") }) {
		return
	}
	operands := a.operands
	if verb == "grep" && a.value("-e") == "" {
		if huntsCredentials(at(operands, 0)) {
			c.ask(ReasonSecret)
		}
		operands = after(operands, 1)
	}
	if a.has("--no-index") && len(operands) == 0 {
		operands = []string{"."}
	}
	for _, operand := range append(operands, a.values("-L")...) {
		file := operand[strings.LastIndexByte(operand, ':')+1:]
		if a.has("--no-index") || verb == "diff" && begins(file, "/ ../") {
			c.readTree(c.st.dir, file)
		} else if file != "" {
			c.checkRead(c.resolve(absolute(c.st.dir, file), true))
		}
	}
}

// listsRefs tells listing branches or tags from making or removing them.
func listsRefs(args []string, own string) bool {
	const filters = "-l --contains --no-contains --merged --no-merged --points-at"
	a := parseArguments(own+" -l|--list --contains? --no-contains? --merged? --no-merged? --points-at= --sort= --format= --color? --no-color --column? --abbrev? --no-abbrev -i", args)
	return len(a.strangers) == 0 && (len(a.operands) == 0 || a.has(filters))
}

func (c *call) gitConfig() bool {
	a := parseArguments("-l|--list --get --get-all --get-regexp --global --system --local --show-origin --show-scope --name-only --bool --int -f|--file="+ordered, c.args)
	gets := a.has("-l --get --get-all --get-regexp") || len(a.operands) == 1 && strings.Contains(a.operands[0], ".") || longestPhrase("list:$ get:*:$", a.operands) > 0
	if len(a.strangers) > 0 || !gets || slices.ContainsFunc(a.operands, func(word string) bool { return strings.HasPrefix(word, "-") }) {
		return false
	}
	c.readAll(a.values("-f"))
	if name := strings.Join(a.operands, " "); namesCredential(name) && name != "credential.helper" || strings.Contains(name, "extraheader") {
		c.ask(ReasonSecret)
	}
	return true
}

func (c *call) isRemoteName(name string) bool {
	return isName(name) && !strings.Contains(name, ".") && c.resolve(absolute(c.st.dir, name+"/.git"), true).info == nil &&
		c.resolve(absolute(c.st.dir, name+"/HEAD"), true).info == nil
}

func (c *call) gitChanges(verb string) {
	c.routine()
	switch verb {
	case "pull", "fetch":
		a := c.parse(`-q|--quiet -v|--verbose --all -p|--prune -t|--tags --no-tags --ff-only --ff --no-ff -r|--rebase --no-rebase --autostash --no-edit --depth= --unshallow
			--stat --no-stat --progress --no-recurse-submodules -j|--jobs= --dry-run -f|--force!delete --upload-pack=!code`)
		if remote := at(a.operands, 0); remote != "" && !c.isRemoteName(remote) {
			c.askWhy(ReasonCode, "It takes code from "+shown(remote)+", which is not a named remote.")
		}
		if strings.ContainsAny(strings.Join(after(a.operands, 1), ""), "+:") {
			c.askWhy(ReasonDelete, "It can overwrite local branches.")
		}
	case "checkout", "switch":
		a := c.parse("-q|--quiet -b|-c|--create=!unknown -t|--track --detach -f|--force|--discard-changes!delete -B|-C=!delete --ours|--theirs!delete")
		if a.dashes >= 0 || len(a.operands) > 1 || verb == "checkout" && len(a.operands) == 1 && c.couldBeFile(a.operands[0]) {
			c.askOpaque(ReasonDelete, "It throws away changes that are not committed.")
		}
	case "commit":
		c.parse("-m|--message= -a|--all -q|--quiet -s|--signoff -v --allow-empty --no-verify --no-edit --author= --amend!delete")
	case "add":
		c.readAll(c.parse("-A|--all -u|--update -v").operands)
	case "merge":
		c.parse("-m= -q|--quiet --ff-only --ff --no-ff --no-edit --stat --no-stat --no-commit --squash --abort --continue")
	case "stash":
		a := c.parse("-m|--message= -q|--quiet -u|--include-untracked -k|--keep-index --index")
		if action := at(a.operands, 0); action != "" && !listed("push save pop apply", action) {
			c.changes(ReasonDelete)
		}
	default:
		verbs{asks: map[Reason]string{
			ReasonDelete:  "reset clean restore rm gc prune reflog rebase filter-branch update-ref",
			ReasonEgress:  "push ls-remote send-email",
			ReasonCode:    "clone submodule apply am remote bisect cherry-pick revert",
			ReasonStartup: "config",
			ReasonSecret:  "credential credential-store",
		}}.judge(c, []string{verb})
	}
}

// couldBeFile tells "checkout FILE", which discards edits, from "checkout BRANCH".
func (c *call) couldBeFile(word string) bool {
	extension := path.Ext(word)
	return strings.ContainsAny(word, "*?[:") || begins(word, ". /") || strings.HasSuffix(word, "/") ||
		len(extension) > 2 && isLetter(extension[1]) && !begins(word, "feature/ release/ hotfix/ bugfix/ fix/ origin/") || c.resolve(absolute(c.st.dir, word), false).info != nil || paths.Of("/repo/"+word).Has(paths.Code)
}
