# Full mode: Pipe can change the host. See docs/containers.md.
services:
  pipe:
    image: pipe
    build:
      context: ../..
      dockerfile: deploy/docker/Dockerfile
    container_name: pipe
    restart: unless-stopped
    stop_grace_period: 90s
    # The helper enters the namespaces of whichever process 1 Pipe sees.
    pid: host
    network_mode: host
    read_only: true
    cap_add: [DAC_READ_SEARCH, SYS_PTRACE]
    # Either profile would hide the host's processes and systemd.
    security_opt: ["no-new-privileges=true", "apparmor=unconfined", "label=disable"]
    environment:
      PIPE_HOST_ROOT: /hostfs
    tmpfs: [/tmp]
    volumes:
      - /:/hostfs:ro,rslave
      # Scratch space for reads, and the workshop, into which Pipe clones.
      - /tmp:/hostfs/tmp
      - /root/pipe-workspace:/hostfs/root/pipe-workspace
      - /var/run/docker.sock:/var/run/docker.sock
      - /etc/pipe:/etc/pipe
      - /var/lib/pipe:/var/lib/pipe
      - /var/lib/pipe-plugins:/var/lib/pipe-plugins
