#!/bin/bash
# Packs built binaries as a tarball and a .deb: package.sh BINARIES ARCH VERSION OUTPUT
set -euo pipefail
umask 022
binaries=$1 arch=$2 version=$3 output=$4
top=$(cd "$(dirname "$0")/.." && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$output"

name=pipe_${version}_linux_$arch
mkdir -p "$stage/$name"
cp -R "$binaries" "$stage/$name/bin"
cp -R "$top"/{README.md,config.toml,docs,deploy/systemd/pipe.service} "$stage/$name"
tar -C "$stage" --owner=0 --group=0 -czf "$output/$name.tar.gz" "$name"

root=$stage/deb
install -D -t "$root/usr/bin" "$binaries"/*
install -D -m 644 -t "$root/lib/systemd/system" "$top/deploy/systemd/pipe.service"
mkdir -p "$root/usr/share/doc/pipe"
cp -R "$top"/{README.md,config.toml,docs} "$root/usr/share/doc/pipe"
install -D -t "$root/DEBIAN" "$top"/deploy/debian/{postinst,prerm,postrm}
sed "s/@VERSION@/$version/; s/@ARCH@/$arch/" "$top/deploy/debian/control" >"$root/DEBIAN/control"
dpkg-deb --root-owner-group -Zgzip --build "$root" "$output/pipe_${version}_$arch.deb" >/dev/null
