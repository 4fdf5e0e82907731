package classify

import "strings"

func userRules() family {
	return family{
		"id whoami groups logname users pinky": harmless(ProfileQuery),
		"w":                                    harmless(ProfileQuery),
		"who":                                  reader(""),
		"last lastb":                           {judge: func(c *call) { c.parse("-f|--file< -n|--limit= -s|--since= -t|--until=" + lenient + gnu) }, profile: ProfileQuery},
		"lslogins":                             query(ProfileTrusted, "-u|--user-accs -s|--system-accs -L|--last -f|--failed -a -G -l|--logins= -o|--output="),
		"lastlog":                              query(ProfileQuery, "-u|--user= -t|--time= -b|--before= -C|--clear!delete -S|--set!access"),
		"faillock":                             query(ProfileQuery, "--user= --reset!access"),
		"faillog":                              query(ProfileQuery, "-a -u="),
		"getent":                               {judge: getent, profile: ProfileQuery},
		"passwd":                               lister(ProfileTrusted, "-S|--status -a|--all", "-S", ReasonAccess),
		"chage":                                lister(ProfileTrusted, "-l|--list -i", "-l", ReasonAccess),
		"pwck grpck":                           lister(ProfileTrusted, "-r|--read-only -q", "-r", ReasonAccess),
		"visudo":                               {judge: visudo, profile: ProfileTrusted},
		"sshd":                                 lister(ProfileTrusted, "-t -T -G -V -C= -f<", "-t -T -G -V", ReasonAccess),
		"ssh-keygen":                           {judge: sshKeygen, profile: ProfileQuery},
		"ssh-add":                              lister(ProfileQuery, "-l -L", "-l -L", ReasonAccess),
		"useradd adduser usermod userdel deluser groupadd addgroup groupmod groupdel delgroup gpasswd": asks(ReasonAccess),
		"chpasswd chsh chfn newusers vipw vigr ssh-copy-id htpasswd smbpasswd pam-auth-update":         asks(ReasonAccess),
	}
}

func getent(c *call) {
	if database := at(c.parse("-s|--service=").operands, 0); strings.HasSuffix(database, "shadow") {
		c.askWhy(ReasonSecret, "It prints password hashes.")
	} else if !listed("passwd group hosts ahosts ahostsv4 ahostsv6 services protocols networks aliases netgroup initgroups ethers rpc", database) {
		c.unrecognised()
	}
}

func visudo(c *call) {
	a := c.parse("-c|--check -q -s -f|--file<")
	if c.readAll(a.operands); !a.has("-c") {
		c.changes(ReasonAccess)
	}
}

func sshKeygen(c *call) {
	// A fingerprint gives nothing away, even that of a private key.
	if a := parseArguments("-l -v -f= -E= -F= -L", c.args); !a.has("-l -F -L") || len(a.strangers) > 0 {
		c.changes(ReasonAccess)
	} else if a.has("-F") {
		c.readAll(a.values("-f"))
	}
}
