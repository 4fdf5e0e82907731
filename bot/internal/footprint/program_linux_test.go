package footprint

import (
	"slices"
	"testing"
)

func TestOnlyUnchangedFilePagesAreReleased(t *testing.T) {
	const smaps = `00400000-00500000 r-xp 00000000 fe:00 12 /usr/bin/pipe
Rss:   900 kB
Anonymous:     0 kB
00500000-00600000 r--p 00100000 fe:00 12 /usr/bin/pipe
Anonymous:    40 kB
00600000-00700000 rw-p 00200000 fe:00 12 /usr/bin/pipe
Anonymous:     0 kB
c000000000-c000400000 r--p 00000000 00:00 0
Anonymous:     0 kB
7f0000000000-7f0000008000 r--s 00000000 fe:00 13 /var/lib/pipe/pipe.db-shm
Anonymous:     0 kB
`
	if got := cleanRegions(smaps); !slices.Equal(got, []region{{0x400000, 0x500000}}) {
		t.Errorf("got %x", got)
	}
}
