package classify

import (
	"slices"
	"strings"
)

func databaseRules() family {
	return family{
		"pg_isready":               {judge: func(c *call) { c.checkDatabase(c.parse(postgresOptions + "-t|--timeout= -q")) }, profile: ProfileQuery},
		"pg_lsclusters":            harmless(ProfileQuery),
		"pg_controldata":           query(ProfileRead, "-D|--pgdata="),
		"pg_config":                harmless(ProfileRead),
		"psql":                     {judge: psql, profile: ProfileTrusted},
		"mysql mariadb":            {judge: mysql, profile: ProfileTrusted},
		"mysqladmin mariadb-admin": {judge: mysqladmin, profile: ProfileTrusted},
		"mysqlshow":                {judge: func(c *call) { c.checkDatabase(c.parse(mysqlOptions + "--count --status")) }, profile: ProfileTrusted},
		"redis-cli valkey-cli":     {judge: redis, profile: ProfileQuery},
		"mongosh mongo":            {judge: mongo, profile: ProfileQuery},
		"sqlite3":                  {judge: sqlite, profile: ProfileRead},
		"rabbitmqctl": verbs{
			options: "-p= -q", reads: "status cluster_status list_queues list_connections list_channels list_consumers list_exchanges list_vhosts list_users",
		}.rule(ProfileTrusted),
		"rabbitmq-diagnostics": verbs{
			options: "-q", reads: "status ping cluster_status alarms listeners memory_breakdown check_running check_local_alarms check_port_connectivity",
		}.rule(ProfileTrusted),
		"pg_dump pg_dumpall mysqldump mariadb-dump mongodump mongoexport": {judge: func(c *call) {
			c.askOpaque(ReasonSecret, "It copies out a whole database, with any credentials in it.")
		}},
		"pg_restore": lister(ProfileRead, "-l|--list", "-l", ReasonDelete),
		"redis-server mysqld mariadbd postgres mongod memcached": asks(ReasonProcess),
		"dropdb mongorestore pg_dropcluster pg_resetwal":         asks(ReasonDelete),
		"createuser dropuser mysql_secure_installation":          asks(ReasonAccess),
		"pg_ctl pg_ctlcluster":                                   asks(ReasonOutage),
	}
}

const (
	postgresOptions = "-h|--host= -p|--port= -U|--username= -d|--dbname= "
	mysqlOptions    = "-h|--host= -P|--port= -u|--user= -S|--socket= -p|--password? -s|--silent --protocol= --connect-timeout= --defaults-file|--defaults-extra-file= --login-path= "
)

// checkDatabase judges where a client connects to.
func (c *call) checkDatabase(a arguments) {
	c.checkClientConfig(a.values("--defaults-file"))
	for _, host := range a.values("-h") {
		if !strings.HasPrefix(host, "/") || strings.Contains(host, ",") {
			c.contact(host)
		}
	}
	if strings.ContainsAny(a.value("-d"), "=:") {
		c.askWhy(ReasonEgress, "A connection string can lead to any machine.")
	}
}

// checkStatements accepts only probes, given on the command line.
func (c *call) checkStatements(statements []string) {
	if len(statements) == 0 || slices.ContainsFunc(statements, func(sql string) bool { return !isProbe(sql) }) {
		c.askOpaque(ReasonCode, "It runs database commands that are not a known status query.")
	}
}

func psql(c *call) {
	a := c.parse(postgresOptions + "-c|--command= -l|--list -t|--tuples-only -A|--no-align -x|--expanded -X|--no-psqlrc -q|--quiet -w|--no-password -V -F= -v|--set= --csv -P|--pset= -o|--output> -f|--file=!code")
	if c.checkDatabase(a); strings.ContainsAny(strings.Join(a.operands, ""), "=:") {
		c.askWhy(ReasonEgress, "A connection string can lead to any machine.")
	}
	if a.has("-c") || !a.has("-l -V") {
		c.checkStatements(a.values("-c"))
	}
}

func mysql(c *call) {
	a := c.parse(mysqlOptions + "-e|--execute= -D|--database= -N|--skip-column-names -B|--batch -t|--table -E|--vertical -r|--raw -V")
	if c.checkDatabase(a); a.has("-e") || !a.has("-V") {
		// mysql joins several -e into one text.
		c.checkStatements([]string{strings.Join(a.values("-e"), " ")})
	}
}

func mysqladmin(c *call) {
	a := c.parse(mysqlOptions + "-v|--verbose -i|--sleep= -c|--count= -r|--relative")
	if c.checkDatabase(a); len(a.operands) == 0 || !allListed("ping status extended-status processlist proc variables version", a.operands) {
		c.unrecognised()
	}
}

func redis(c *call) {
	a := c.parse("-h= -p= -s= -n= -a|--pass= --user= -c --raw --no-raw --no-auth-warning --tls --bigkeys --memkeys --scan --pattern= --stat --latency|--latency-history -i= -v" + ordered)
	c.checkDatabase(a)
	words := strings.Fields(strings.ToLower(strings.Join(a.operands, " ")))
	switch {
	case len(words) == 0 && a.has("--bigkeys --memkeys --scan --stat --latency -v"):
	case longestPhrase("config:get:*:$", words) > 0 && !namesCredential(words[2]) && (!strings.ContainsAny(words[2], "*?[") || begins(words[2], "maxm save append")):
	default:
		verbs{
			reads: `ping info dbsize role time lastsave type ttl pttl exists llen scard zcard hlen xlen strlen scan keys slowlog:get slowlog:len client:list client:info
				memory:stats memory:usage memory:doctor latency:latest latency:doctor cluster:info cluster:nodes cluster:slots pubsub:channels
				sentinel:masters sentinel:master sentinel:replicas sentinel:sentinels sentinel:get-master-addr-by-name xinfo:groups xinfo:consumers xpending object:encoding`,
			asks:      map[Reason]string{ReasonDelete: "flushall flushdb del unlink", ReasonSecret: "config:get acl get mget hgetall hget monitor", ReasonOutage: "shutdown"},
			otherwise: ReasonCode,
		}.judge(c, words)
	}
}

func mongo(c *call) {
	a := c.parse("--quiet --eval= -h|--host= --port=")
	probes := `db.runCommand({ping:1}) db.adminCommand({ping:1}) db.adminCommand(ping) db.runCommand(ping) db.serverStatus() db.stats() db.version() db.hello() rs.status() showdbs`
	scripts := a.values("--eval")
	for i, script := range scripts {
		scripts[i] = strings.TrimSuffix(strings.NewReplacer(" ", "", `"`, "", "'", "").Replace(script), ".ok")
	}
	if c.checkDatabase(a); len(scripts) == 0 || !allListed(probes, scripts) || strings.ContainsAny(strings.Join(a.operands, ""), "./:") || len(a.operands) > 1 {
		c.changes(ReasonCode)
	}
}

func sqlite(c *call) {
	a := c.parse("-readonly -header -column -json -csv -line" + oneDash)
	file := at(a.operands, 0)
	c.read(c.st.dir, file)
	commands := after(a.operands, 1)
	if len(commands) == 0 || strings.HasPrefix(file, "file:") || slices.ContainsFunc(commands, func(command string) bool {
		return !listed(".tables .schema .databases .dbinfo .indexes pragma_integrity_check pragma_quick_check", strings.ReplaceAll(strings.TrimSuffix(strings.ToLower(command), ";"), " ", "_"))
	}) {
		c.changes(ReasonCode)
	}
}
