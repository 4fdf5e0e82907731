#!/bin/bash
# Builds an image tagged $2 from image $1, with Docker, Compose and two root
# file systems for that Docker to import: a small Debian, and npm to go on top.
set -euo pipefail

mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Created-By: Packages' 'Release: bookworm' | sed -n 1p)
id=$(docker create --network=host --env=DEBIAN_FRONTEND=noninteractive --tmpfs=/scratch:exec "$1" bash -ec '
	mkdir -p /opt/lab /scratch/debs/partial /scratch/lists/partial /scratch/node
	tar -C / -cf /opt/lab/debian.tar --exclude="python3*" --exclude="*systemd/*" --exclude="git*" --exclude="perl/*" --exclude="libperl*" \
		--exclude="prometheus*" --exclude=amtool --exclude=gconv --exclude=zoneinfo --exclude="libicu*" --exclude=udev \
		bin sbin lib* etc usr tmp var/lib/dpkg var/lib/apt var/cache/apt var/log

	echo "deb $0 bookworm main" >/scratch/sources.list
	apt="apt-get -qq -y --no-install-recommends -o Dir::Etc::SourceList=/scratch/sources.list -o Dir::State::Lists=/scratch/lists"
	apt+=" -o Dir::Cache=/scratch -o Dir::Cache::Archives=/scratch/debs"
	$apt update

	# Unpacking is enough for npm, and far quicker than installing its hundreds of parts.
	$apt --download-only install npm
	rm -f /scratch/debs/*-dev_*.deb
	for deb in /scratch/debs/*.deb; do dpkg-deb -x "$deb" /scratch/node; done
	ln -sf node /scratch/node/usr/bin/nodejs
	cp -a /usr/lib/*/libicu* /scratch/node/usr/lib/*-linux-gnu/ 2>/dev/null || true
	tar -C /scratch/node -cf /opt/lab/npm.tar --exclude=usr/share/doc --exclude=usr/share/man usr

	$apt install docker.io docker-compose
	systemctl disable docker.service docker.socket containerd.service
' "$mirror")
trap 'docker rm --force "$id" >/dev/null' EXIT
docker start --attach "$id"
docker commit "$id" "$2"
