# Build from the top of the repository: docker build -f deploy/docker/Dockerfile -t pipe .
ARG GO_IMAGE=golang:1.26
ARG BASE_IMAGE=debian:13-slim

FROM $GO_IMAGE AS build
WORKDIR /src
COPY . .
# An image is updated by building another, so the binaries remember no clone.
RUN make build SOURCE=

FROM $BASE_IMAGE
# On a host, commands use the host's programs. These are for clones, and for a pod.
ARG PACKAGES="ca-certificates curl git jq kubectl openssh-client procps tzdata"
RUN if [ -n "$PACKAGES" ]; then \
        apt-get update && apt-get install -y --no-install-recommends $PACKAGES && rm -rf /var/lib/apt/lists/*; \
    fi \
    && echo 'pipe:x:60577:60577:Pipe:/var/lib/pipe:/usr/sbin/nologin' >>/etc/passwd && echo 'pipe:x:60577:' >>/etc/group
COPY --from=build /src/bin/pipe* /usr/local/bin/
COPY deploy/docker/as-reader /usr/local/bin/
# XDG_STATE_HOME gives the user pipe the data directory that root has.
ENV PIPE_CONTAINER=1 PIPE_CONFIG=/etc/pipe/config.toml XDG_STATE_HOME=/var/lib
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s CMD ["pipe", "health"]
CMD ["pipe", "serve"]
