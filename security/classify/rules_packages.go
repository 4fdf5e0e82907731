package classify

import (
	"slices"
	"strings"
)

func packageRules() family {
	return family{
		"apt apt-get aptitude": {judge: apt, profile: ProfileQuery},
		"apt-cache": verbs{
			options: `-n|--names-only -f|--full -a -q -i|--important --installed --recurse --no-all-versions
				--no-recommends --no-suggests --no-conflicts --no-breaks --no-replaces --no-enhances --no-pre-depends`,
			reads: "policy show showpkg showsrc search depends rdepends madison pkgnames stats unmet",
		}.rule(ProfileQuery),
		"apt-mark":                      verbs{reads: "showhold showmanual showauto showinstall", otherwise: ReasonSystem}.rule(ProfileQuery),
		"apt-file":                      verbs{options: "-l -x -i -F", reads: "search find list show"}.rule(ProfileRead),
		"dpkg-divert dpkg-statoverride": lister(ProfileRead, "--list --listpackage --truename", "--list --listpackage --truename", ReasonSystem),
		"apt-config":                    verbs{reads: "dump"}.rule(ProfileQuery),
		"apt-key":                       verbs{reads: "list finger", otherwise: ReasonSystem}.rule(ProfileQuery),
		"add-apt-repository apt-add-repository yum-config-manager": asks(ReasonSystem),
		"unattended-upgrade unattended-upgrades":                   {judge: func(c *call) { c.parse("-v -d --dry-run"); c.changesPackages() }},
		"dpkg":                                                     {judge: dpkg},
		"dpkg-query":                                               query(ProfileRead, "-l|--list -W|--show -s|--status -L|--listfiles -S|--search -p|--print-avail -f|--showformat= --no-pager --admindir="),
		"dpkg-deb":                                                 lister(ProfileRead, "-I|--info -c|--contents -f|--field -W|--show", "-I -c -f -W", ReasonCode),
		"debsums":                                                  query(ProfileQuery, "-a -c -s -e -l"),
		"update-alternatives alternatives":                         lister(ProfileRead, "--display= --list? --query= --get-selections", "--display --list --query --get-selections", ReasonSystem),
		"dnf yum microdnf dnf5":                                    {judge: dnf, profile: ProfileTrusted},
		"needs-restarting":                                         query(ProfileTrusted, "-r|--reboothint -s|--services -u"),
		"rpm":                                                      {judge: rpm, profile: ProfileQuery},
		"apk":                                                      {judge: apk, profile: ProfileQuery},
		"zypper":                                                   {judge: zypper, profile: ProfileTrusted},
		"pacman":                                                   {judge: pacman, profile: ProfileQuery},
		"snap":                                                     {judge: snap, profile: ProfileQuery},
		"flatpak":                                                  verbs{reads: "list info", otherwise: ReasonCode}.rule(ProfileQuery),
		"pro ua":                                                   verbs{options: "--all --format=", reads: "status security-status version", otherwise: ReasonSystem}.rule(ProfileTrusted),
		"pip pipx":                                                 languageTool("-V -v -f --format= --user --local --not-required --all --exclude-editable", "$ list show freeze check"),
		"npm pnpm":                                                 languageTool("-v -g|--global --depth= --json --all --omit= --prod --parseable --long", "$ ls list version:$ root prefix"),
		"yarn":                                                     lister(ProfileRead, "-v", "-v", ReasonCode),
		"gem":                                                      languageTool("-v", "$ list:$"),
		"go":                                                       languageTool("", "version"),
		"java":                                                     lister(ProfileRead, "-version"+oneDash, "-version", ReasonCode),
		"gcc cc make": {judge: func(c *call) {
			if !slices.Equal(c.args, []string{"-v"}) {
				c.changes(ReasonCode)
			}
		}},
		"npx composer bundle cargo rustc mvn gradle poetry uv uvx bun deno ansible ansible-playbook dotnet ldd": asks(ReasonCode),
	}
}

func languageTool(options, reads string) rule {
	return rule{judge: func(c *call) {
		a := parseArguments(options, c.args)
		if len(a.strangers) > 0 || len(c.args) == 0 || longestPhrase(reads, a.operands) == 0 {
			c.changes(ReasonCode)
		}
	}}
}

// changesPackages accepts routine work on the package database.
func (c *call) changesPackages() {
	c.routineOpaque()
	c.effects().Packages = true
	for _, arg := range c.args {
		c.touchPackage(arg)
	}
}

// installs judges installing or upgrading the named packages from the system's
// own repositories.
func (c *call) installs(names []string) {
	c.changesPackages()
	if len(names) == 0 {
		c.touchPackage("*")
	}
	for _, name := range names {
		switch {
		case strings.ContainsAny(name, "/"+unknown) || mentions(name, "://") || slices.ContainsFunc([]string{".deb", ".rpm", ".apk"}, func(s string) bool { return strings.HasSuffix(name, s) }):
			c.askWhy(ReasonCode, "It installs "+shown(name)+" from outside the system's repositories.")
		case strings.HasSuffix(name, "-") || strings.HasSuffix(name, "_") || strings.ContainsAny(name[:min(1, len(name))], "!~?-"):
			c.askWhy(ReasonDelete, shown(name)+" can remove packages.")
		}
	}
}

func (c *call) removesPackages() {
	c.changesPackages()
	c.askWhy(ReasonDelete, "It can remove packages, which cannot be undone.")
}

func apt(c *call) {
	a := c.parse(`-y|--yes|--assume-yes --assume-no -q|--quiet -s|--simulate|--dry-run|--just-print|--no-act -u -V -d|--download-only -f|--fix-broken
		-m|--fix-missing --no-install-recommends --no-install-suggests --install-recommends --show-progress --print-uris --verbose --verbose-versions
		--only-upgrade --no-upgrade --reinstall --with-new-pkgs --no-remove
		--installed --upgradable|--upgradeable --manual-installed -a|--all-versions --names-only --full -t|--target-release= -o|--option=
		--purge --autoremove|--auto-remove --allow-releaseinfo-change -c|--config-file=!code --allow-unauthenticated!code --allow-downgrades!system`)
	for _, setting := range a.values("-o") {
		if setting = strings.ToLower(setting); !listed("dpkg::options::=--force-confold dpkg::options::=--force-confdef dpkg::use-pty=0", setting) &&
			!begins(setting, "dpkg::lock::timeout= acquire::retries= acquire::forceipv4= debug::nolocking=") {
			c.askOpaque(ReasonCode, "That apt setting could run a command or change where packages come from.")
		}
	}
	simulates := a.has("-s") && !slices.ContainsFunc(c.args, func(arg string) bool {
		return listed("no false off 0 without disable", arg) || begins(arg, "--simulate= --dry-run= --just-print= --no-act=")
	})
	switch verb := at(a.operands, 0); {
	case listed("list show search policy depends rdepends showsrc why why-not indextargets", verb):
	case simulates && listed("install reinstall upgrade dist-upgrade full-upgrade remove purge autoremove", verb):
	case verb == "check":
		c.needs(ProfileTrusted)
	case listed("update clean autoclean", verb):
		c.routineOpaque()
	case listed("remove purge autoremove autopurge dist-upgrade full-upgrade", verb), a.has("--purge --autoremove"):
		c.removesPackages()
	case listed("install reinstall upgrade safe-upgrade", verb):
		c.installs(a.operands[1:])
	default:
		c.unrecognised()
	}
}

func dpkg(c *call) {
	const reads = `-l|--list -L|--listfiles -s|--status -S|--search -p|--print-avail -C|--audit -V|--verify -I|--info -c|--contents --get-selections
		--print-architecture --print-foreign-architectures --compare-versions`
	a := c.parse(reads + " --no-pager --configure -a|--pending --force-confold --force-confdef -i|--install|--unpack -r|--remove -P|--purge")
	switch {
	case a.has("-i"):
		c.changesPackages()
		c.askWhy(ReasonCode, "It installs a package from outside the system's repositories.")
	case a.has("-r -P"):
		c.removesPackages()
	case a.has("--configure"):
		c.changesPackages()
	case len(a.options) == 0:
		c.unrecognised()
	}
}

func dnf(c *call) {
	a := c.parse(`-y|--assumeyes --assumeno -q|--quiet -v -C|--cacheonly --refresh --security --bugfix --nobest --best --skip-broken --all --installed --available
		--upgrades|--updates --showduplicates --enabled --disabled --advisory= --cve= --sec-severity= -x|--exclude= --disablerepo= --enablerepo= -r -l --whatrequires=
		--whatprovides= --requires --provides --extras --obsoletes --recent --duplicates --installonly --userinstalled --unneeded --repo|--repoid= --nodocs --noautoremove
		--qf= --allowerasing!delete --nogpgcheck!code --repofrompath=!code -c|--config=!code --setopt=`)
	if slices.ContainsFunc(a.values("--setopt"), func(setting string) bool {
		return !begins(setting, "install_weak_deps= tsflags=nodocs keepcache= timeout= retries=")
	}) {
		c.askOpaque(ReasonCode, "That setting could change where packages come from.")
	}
	switch verb := at(a.operands, 0); {
	case longestPhrase(`list info search provides whatprovides repolist repoinfo repoquery check check-update check-upgrade updateinfo deplist needs-restarting
		history:$ history:list history:info module:list module:info group:list group:info grouplist versionlock:list`, a.operands) > 0:
	case listed("clean makecache", verb):
		c.routineOpaque()
	case listed("install reinstall update upgrade upgrade-minimal update-minimal", verb):
		c.installs(a.operands[1:])
	case listed("remove erase autoremove downgrade distro-sync history swap", verb):
		c.removesPackages()
	default:
		c.changes(ReasonSystem)
		c.effects().Packages = true
	}
}

func rpm(c *call) {
	a := parseArguments(`-q|--query -V|--verify -a|--all -i|--info -l|--list -f|--file -c|--configfiles -d|--docfiles -R|--requires -v --last --changelog
		-p|--package -K|--checksig -s|--state --dump --conflicts --obsoletes --recommends --triggers --filesbypkg --nomtime
		--scripts --provides --whatprovides --whatrequires --qf|--queryformat= --quiet --nodigest --nosignature --noscripts`, c.args)
	// Verifying a package file runs its script.
	verifiesFile := a.has("-V") && (a.has("-p") || strings.Contains(strings.Join(a.operands, " "), ".rpm"))
	switch {
	case strings.Contains(strings.Join(a.operands, " "), "://") && a.has("-q -V -K"):
		c.changes(ReasonEgress)
	case a.has("-q -V -K") && !verifiesFile && len(a.strangers) == 0 && !slices.ContainsFunc(a.operands, func(name string) bool { return strings.Contains(name, "%") }) &&
		!strings.Contains(strings.Join(a.values("--qf"), ""), ":expand"):
	case anyListed("-e --erase", a.strangers):
		c.removesPackages()
	default:
		c.changesPackages()
		c.ask(ReasonCode)
	}
}

func apk(c *call) {
	a := c.parse(`-v|--verbose -q|--quiet -U|--update-cache|--update --no-cache --no-progress -a|--available -e -L -W|--who-owns -R -r -I|--installed -u|--upgradable|--upgrade
		-l= -s -O|--orphaned -t|--virtual= --simulate --print-arch --allow-untrusted!code -X|--repository=!code`)
	switch verb := at(a.operands, 0); {
	case listed("info list search version policy stats audit", verb) && !a.has("-U"), verb == "" && a.has("--print-arch"):
	case listed("add upgrade del", verb) && a.has("--simulate") && !a.has("-U"):
	case verb == "update", verb == "cache" && at(a.operands, 1) == "clean":
		c.routineOpaque()
	case listed("add upgrade fix", verb):
		c.installs(a.operands[1:])
	case verb == "del":
		c.removesPackages()
	default:
		c.unrecognised()
	}
}

func zypper(c *call) {
	a := c.parse("-n|--non-interactive -y|--no-confirm -q -i|--installed-only -s --no-refresh")
	switch verb := at(a.operands, 0); {
	case listed("search se info if repos lr list-updates lu list-patches lp packages pa ps patch-check", verb):
	case listed("refresh ref clean", verb):
		c.routineOpaque()
	case listed("install in update up patch", verb):
		c.installs(a.operands[1:])
	default:
		c.removesPackages()
	}
}

func pacman(c *call) {
	a := parseArguments("-Q|--query -S|--sync -i|--info -l -s|--search -q -o -e -u -d -t -m -k", c.args)
	searches := a.has("-i -l -s") && !a.has("-u")
	if len(a.strangers) > 0 || !a.has("-Q") && !searches || a.has("-S") && !searches {
		c.changes(ReasonSystem)
	}
}

func snap(c *call) {
	if !slices.Equal(c.args, []string{"refresh", "--list"}) {
		verbs{reads: "list info version services changes connections logs find", otherwise: ReasonCode}.judge(c, c.parse("--all -n=").operands)
	}
}
