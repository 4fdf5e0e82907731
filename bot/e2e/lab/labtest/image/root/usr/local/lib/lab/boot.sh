# Docker mounts the container's own cgroup read-only, and systemd writes to it.
set -e
cgroup=/sys/fs/cgroup
[ -e $cgroup/cgroup.controllers ] || cgroup=$cgroup/systemd
mount -o remount,bind,rw $cgroup
chown shop:shop /var/log/shop /var/lib/shop
exec /lib/systemd/systemd
