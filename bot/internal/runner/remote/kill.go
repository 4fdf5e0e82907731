package remote

import (
	"context"
	"fmt"
	"strings"
	"time"
)

const (
	killLimit  = 8 * time.Second
	killedCode = 128 + 9
)

// killScript ends the shell whose arguments match $pattern, its descendants
// and the session that it leads, and prints those that survive. TERM comes
// first because sudo passes it on.
const killScript = `[ -r /proc/self/stat ] && command -v grep >/dev/null || { echo it has no /proc or no grep >&2; exit 1; }
exec 2>/dev/null
found=" "
for file in $(grep -ls "$pattern" /proc/[0-9]*/cmdline); do
	file=${file#/proc/}
	found="$found${file%/*} "
done
grown=${found# }
while [ -n "$grown" ]; do
	grown=
	for file in /proc/[0-9]*/stat; do
		read -r stat <"$file" || continue
		set -- ${stat%% *} ${stat##*\) }
		case $found in
		*" $1 "*) ;;
		*" $3 "* | *" $5 "*) found="$found$1 " grown=yes ;;
		esac
	done
done
survivors() {
	for pid in $found; do
		read -r stat <"/proc/$pid/stat" || continue
		case ${stat##*\) } in Z*) ;; *) echo "$pid" ;; esac
	done
}
for signal in TERM KILL; do
	[ -n "$(survivors)" ] || break
	kill -s $signal $(survivors)
	[ -z "$(survivors)" ] || sleep 0.1
	[ -z "$(survivors)" ] || sleep 1
done
survivors`

// kill ends a run that was cut off: closing a channel does not. It returns a note if that fails.
func (m *Machine) kill(ctx context.Context, token string) []string {
	// The brackets keep grep from finding itself.
	survivors, err := m.ask(ctx, fmt.Sprintf("pattern='[%s]%s'\n%s", token[:1], token[1:], killScript), killLimit)
	if err != nil {
		return []string{fmt.Sprintf("It may still be running on the target, where it could not be killed: %v.", err)}
	}
	if pids := strings.Fields(survivors); len(pids) > 0 {
		return []string{"These processes on the target could not be killed, as they belong to another user or are stuck: " + strings.Join(pids, ", ") + "."}
	}
	return nil
}
