package files

import (
	"context"
	"encoding/base64"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/pipe-chatops/pipe/fuse/internal/shell"
)

// Remote is the files of a machine that offers only a POSIX shell with GNU or
// BusyBox tools. It returns the script's output, or an error if that fails.
//
// Each script enters the file's directory and checks where it has arrived, so
// only the last element of a path is open to a race.
type Remote func(ctx context.Context, script string, input []byte) (string, error)

// describe prints four NUL-ended fields for each argument.
const describe = `for f; do
	r=0; if [ "$(id -u)" = 0 ] || [ -O "$f" ] || [ -w "$f" ]; then r=1; fi
	printf '%s\0%s\0%s\0%s\0' "$f" "$(stat -c '%f %u %g %s' "$f")" "$(readlink "$f")" $r
done`

// enter returns the lines that move to a path's directory and name it $f.
func enter(file string) string {
	dir := shell.Quote(path.Dir(file))
	return fmt.Sprintf("set -e\ncd -P %s\n[ \"$PWD\" = %s ] || { echo %s; exit 1; }\nf=%s\n",
		dir, dir, shell.Quote(ErrLinked.Error()), shell.Quote("./"+path.Base(file)))
}

func (r Remote) Stat(ctx context.Context, file string) (Info, error) {
	script := fmt.Sprintf("[ -d %s ] || exit 0\n", shell.Quote(path.Dir(file))) + enter(file) +
		`if [ -e "$f" ] || [ -L "$f" ]; then set -- "$f"; else [ -w . ] || echo locked; exit 0; fi` + "\n" + describe
	output, err := r(ctx, script, nil)
	if err != nil {
		return Info{}, fmt.Errorf("examine %s: %w", file, err)
	}
	if !strings.Contains(output, "\x00") {
		return Info{Path: file, Kind: Absent, Restorable: output == ""}, nil
	}
	found, err := parseDescriptions(path.Dir(file), output)
	if err != nil || len(found) != 1 {
		return Info{}, fmt.Errorf("examine %s: stat printed %q", file, output)
	}
	return found[0], nil
}

func parseDescriptions(dir, output string) ([]Info, error) {
	var found []Info
	for fields := strings.Split(output, "\x00"); len(fields) > 4; fields = fields[4:] {
		info := Info{Path: path.Join(dir, fields[0]), Link: fields[2], Restorable: fields[3] == "1"}
		if _, err := fmt.Sscanf(fields[1], "%x %d %d %d", &info.Mode, &info.UID, &info.GID, &info.Size); err != nil {
			return nil, fmt.Errorf("stat printed %q", fields[1])
		}
		info.Kind, info.Mode = kindOf(info.Mode), info.Mode&0o7777
		if info.Kind != Regular {
			info.Size = 0
		}
		found = append(found, info)
	}
	return found, nil
}

func (r Remote) Read(ctx context.Context, file string, limit int64) ([]byte, error) {
	output, err := r(ctx, enter(file)+`[ -f "$f" ] && [ ! -L "$f" ] || { echo not a regular file; exit 1; }
exec <"$f"
head -c `+strconv.FormatInt(limit, 10)+` | base64`, nil)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", file, err)
	}
	return base64.StdEncoding.DecodeString(output)
}

func (r Remote) Walk(ctx context.Context, root string, limit int) ([]Info, error) {
	script := enter(root) + fmt.Sprintf(`[ "$(find "$f" -mindepth 1 | head -n %d | wc -l)" -le %d ] || { printf many; exit 0; }
find "$f" -mindepth 1 -exec sh -c %s sh {} +`, limit+1, limit, shell.Quote(describe))
	output, err := r(ctx, script, nil)
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", root, err)
	}
	if output == "many" {
		return nil, fmt.Errorf("%w: over %d", ErrTooMany, limit)
	}
	return parseDescriptions(path.Dir(root), output)
}

func (r Remote) Measure(ctx context.Context, paths []string, recursive bool) (Usage, error) {
	depth := "-prune"
	if recursive {
		depth = ""
	}
	script := `xargs -0 -r sh -c 'find "$@" ` + depth + ` ! -type d -exec stat -c %s {} +' sh 2>/dev/null |
awk '{bytes += $1} END {printf "%d %.0f", NR, bytes}'`
	output, err := r(ctx, script, []byte(strings.Join(paths, "\x00")))
	var usage Usage
	if err == nil {
		_, err = fmt.Sscan(output, &usage.Files, &usage.Bytes)
	}
	return usage, err
}

func (r Remote) Put(ctx context.Context, want Info, content []byte) error {
	if _, err := r(ctx, PutScript(want), content); err != nil {
		return fmt.Errorf("write %s: %w", want.Path, err)
	}
	return nil
}

func (r Remote) SetAttributes(ctx context.Context, want Info) error {
	if _, err := r(ctx, AttributesScript(want), nil); err != nil {
		return fmt.Errorf("set the mode and owner of %s: %w", want.Path, err)
	}
	return nil
}

// PutScript returns a script that does what Put does, with the content on its standard input.
func PutScript(want Info) string {
	const removeDirectory = `if [ -d "$f" ] && [ ! -L "$f" ]; then rmdir "$f"; fi` + "\n"
	switch want.Kind {
	case Absent:
		return fmt.Sprintf("[ -d %s ] || exit 0\n", shell.Quote(path.Dir(want.Path))) + enter(want.Path) + removeDirectory + `rm -f "$f"`
	case Directory:
		return enter(want.Path) + `if [ -L "$f" ] || [ ! -d "$f" ]; then rm -f "$f"; mkdir -m 700 "$f"; fi` + "\n" + attributes(want)
	case Symlink:
		return enter(want.Path) + removeDirectory + "ln -sfn -- " + shell.Quote(want.Link) + " \"$f\"\n" + attributes(want)
	default:
		// The size shows whether a dropped connection cut the content short.
		return enter(want.Path) + removeDirectory + fmt.Sprintf(`final=$f
f=$(mktemp ./.pipe-XXXXXX)
trap 'rm -f "$f"' EXIT
cat >"$f"
[ "$(wc -c <"$f")" -eq %d ] || { echo the content arrived incomplete; exit 1; }
%s
sync "$f" 2>/dev/null || :
if [ -L "$final" ]; then rm -f "$final"; fi
mv -f "$f" "$final" 2>/dev/null || cat "$f" >"$final"
sync . 2>/dev/null || :`, want.Size, attributes(want))
	}
}

// AttributesScript returns a script that does what SetAttributes does.
func AttributesScript(want Info) string { return enter(want.Path) + attributes(want) }

func attributes(want Info) string {
	script := ":"
	if want.UID != Unowned {
		script = fmt.Sprintf(`[ "$(stat -c %%u:%%g "$f")" = %[1]d:%[2]d ] || chown -h %[1]d:%[2]d "$f"`, want.UID, want.GID)
	}
	if want.Kind != Symlink {
		// Five digits make chmod clear a directory's setgid bit too.
		script += fmt.Sprintf("\n[ ! -L \"$f\" ] || exit 1\nchmod %05o \"$f\"", want.Mode)
	}
	return script
}
