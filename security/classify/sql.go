package classify

import "strings"

const (
	// statusFunctions change nothing; the keywords among them may precede a bracket.
	statusFunctions = `count sum min max avg round coalesce now version age left length extract date_trunc current_database database user
		pg_size_pretty pg_database_size pg_relation_size pg_total_relation_size pg_table_size pg_indexes_size pg_is_in_recovery pg_postmaster_start_time
		pg_last_xact_replay_timestamp pg_current_wal_lsn pg_wal_lsn_diff pg_blocking_pids select in and or not where by`
	statusTables = `pg_database pg_locks pg_tables pg_indexes pg_class pg_extension pg_replication_slots pg_roles
		information_schema.tables information_schema.processlist information_schema.innodb_trx information_schema.schemata`
	psqlListings = `\l \l+ \list \dt \dt+ \du \du+ \dn \di \dv \dx \db \d \d+ \conninfo`
)

// isProbe accepts SHOW, psql's listings, and a SELECT from the server's own
// status views. A query of other tables can show credentials, and an unknown
// function can change anything.
func isProbe(sql string) bool {
	sql = strings.ToLower(strings.TrimSpace(sql))
	if fields := strings.Fields(sql); listed(psqlListings, at(fields, 0)) {
		return len(fields) == 1 || len(fields) == 2 && isName(strings.ReplaceAll(fields[1], "*", "x"))
	}
	sql = strings.TrimSuffix(sql, `\g`)
	if sql == "" || strings.ContainsAny(sql, "\\$#`\"\n") || mentions(sql, "-- /* :=") || strings.Count(sql, "'")%2 != 0 {
		return false
	}
	var code strings.Builder
	for i, part := range strings.Split(sql, "'") {
		if i%2 == 0 {
			code.WriteString(part + " ")
		}
	}
	for statement := range strings.SplitSeq(strings.NewReplacer("(", " ( ", ")", " ) ", ",", " , ", "*", " * ", "/", " / ", "-", " - ").Replace(code.String()), ";") {
		if words := strings.Fields(statement); len(words) > 0 && !isStatusStatement(words) {
			return false
		}
	}
	return true
}

func isStatusStatement(words []string) bool {
	if words[0] != "select" && words[0] != "show" || anyListed("into for union join table grants procedure lateral nextval", words) ||
		words[0] == "show" && (anyListed("user all primary_conninfo", words[1:min(3, len(words))]) && at(words, 1) != "full") {
		return false
	}
	inFrom := false
	for i, word := range words {
		isTable := words[0] == "select" && (at(words, i-1) == "from" || inFrom && at(words, i-1) == ",")
		table := strings.TrimPrefix(word, "pg_catalog.")
		switch {
		case word == "(" && !listed(statusFunctions+" ( , * / - + = > <", at(words, i-1)):
			return false
		case isTable && !listed(statusTables, table) && !begins(table, "pg_stat_ pg_statio_"):
			return false
		case word != "from" && strings.Contains(word, "from"):
			return false
		}
		inFrom = word == "from" || inFrom && !listed("where group order limit", word)
	}
	return true
}
