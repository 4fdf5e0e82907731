#!/bin/bash
# Builds the lab's base image, tagged $1, without an image registry.
set -euo pipefail

packages=systemd,systemd-sysv,dbus,nginx,openssh-server,openssh-client,cron,sudo,curl,openssl,ca-certificates
packages+=,python3,lsof,iproute2,procps,git,iptables,nftables,prometheus-alertmanager,busybox-static

mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Created-By: Packages' 'Release: bookworm' | sed -n 1p)
if [ -z "$mirror" ]; then
	echo "apt knows no Debian 12 mirror: add one and run apt-get update" >&2
	exit 1
fi

root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
mkdir -p "$root/etc/dpkg/dpkg.cfg.d"
echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/lab"

# The mount namespace takes debootstrap's /proc and /sys mounts with it.
unshare --mount debootstrap --variant=minbase --include="$packages" bookworm "$root" "$mirror"

rm -rf "$root"/var/cache/apt/archives/*.deb "$root"/var/lib/apt/lists/* "$root"/usr/share/{doc,man,locale}
: >"$root/etc/apt/sources.list"
: >"$root/etc/machine-id"
chmod 755 "$root"
tar -C "$root" --one-file-system -c . | docker import - "$1"
