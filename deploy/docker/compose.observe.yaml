# Observe mode: Pipe can only look. Use this file alone, in place of compose.yaml.
services:
  pipe:
    image: pipe
    build:
      context: ../..
      dockerfile: deploy/docker/Dockerfile
    container_name: pipe
    restart: unless-stopped
    depends_on: [docker-proxy]
    entrypoint: [as-reader]
    command: [pipe, serve]
    healthcheck:
      test: [CMD, as-reader, pipe, health]
    pid: host
    network_mode: host
    read_only: true
    cap_drop: [ALL]
    # as-reader gives up the last two before Pipe starts.
    cap_add: [DAC_READ_SEARCH, SYS_CHROOT, NET_RAW, SETUID, SETGID]
    # Either profile would hide the host's processes and systemd.
    security_opt: ["no-new-privileges=true", "apparmor=unconfined", "label=disable"]
    environment:
      PIPE_OBSERVE: "1"
      PIPE_HOST_ROOT: /hostfs
      # The same path here and on the host, whose docker command Pipe uses.
      DOCKER_HOST: unix:///run/pipe-docker/docker.sock
    tmpfs: [/tmp]
    volumes:
      - /:/hostfs:ro,rslave
      - /tmp:/hostfs/tmp
      - /run/pipe-docker:/run/pipe-docker:ro
      - /etc/pipe:/etc/pipe:ro
      - /var/lib/pipe:/var/lib/pipe
      - /var/lib/pipe-plugins:/var/lib/pipe-plugins

  # Passes on only the requests that read. It has no network, and only Pipe's group can reach its socket.
  docker-proxy:
    image: ${PIPE_PROXY_IMAGE:-nginx:stable-alpine}
    container_name: pipe-docker-proxy
    restart: unless-stopped
    entrypoint: [sh, -ec, "cd /run/pipe-docker; chgrp 60577 .; chmod 750 .; rm -f docker.sock; exec nginx -e stderr -c /etc/docker-proxy.conf"]
    network_mode: none
    read_only: true
    group_add: ["60577"]
    cap_drop: [ALL]
    # nginx sets its workers' groups even when they stay root.
    cap_add: [SETGID]
    security_opt: ["no-new-privileges=true", "label=disable"]
    tmpfs: [/tmp]
    volumes:
      - ./docker-proxy.conf:/etc/docker-proxy.conf:ro
      - /var/run/docker.sock:/var/run/docker.sock
      - /run/pipe-docker:/run/pipe-docker
