#!/bin/bash
# Builds an image tagged $2 from the BusyBox in image $1.
set -euo pipefail
docker run --rm --network=none "$1" sh -ec '
	mkdir -p /tiny/bin /tiny/etc && mkdir -m 1777 /tiny/tmp
	cp /bin/busybox /tiny/bin/ && chroot /tiny /bin/busybox --list | grep -vx busybox | while read -r name; do ln -s busybox "/tiny/bin/$name"; done
	cp /etc/passwd /etc/group /tiny/etc/
	tar -C /tiny -c .' | docker import --change 'CMD ["sh"]' - "$2"
