export CGO_ENABLED := 0

GO ?= $(or $(shell command -v go),/usr/local/go/bin/go)
PREFIX ?= /usr/local

# A build from a clone remembers it, which is how /update finds its origin.
COMMIT ?= $(shell git rev-parse HEAD 2>/dev/null)
SOURCE ?= $(if $(COMMIT),$(CURDIR))
VERSION ?= $(or $(shell git describe --tags --always 2>/dev/null),dev)
PACKAGE_VERSION ?= $(shell cat .ci/release)+git$(shell git rev-list --count HEAD 2>/dev/null)

COMMANDS := ./bot/cmd/... ./security/sandbox/cmd/... $(wildcard ./plugins/*/cmd/*)
TOOLS := $(shell $(GO) env GOPATH)/pipe-tools
GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
APIDIFF := $(TOOLS)/apidiff-$(APIDIFF_VERSION)/apidiff

.PHONY: build run install uninstall package test lab bench lint apidiff generate

build:
	$(GO) build -ldflags '-s -w -X main.release=$(VERSION) -X main.commit=$(COMMIT) -X "main.source=$(SOURCE)"' -o bin/ $(COMMANDS)

run: build
	@bin/pipe --config $(or $(PIPE_CONFIG),config.toml)

install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin" "$(DESTDIR)$(PREFIX)/lib/systemd/system"
	install bin/pipe* "$(DESTDIR)$(PREFIX)/bin"
	sed 's|/usr/bin/pipe|$(PREFIX)/bin/pipe|' deploy/systemd/pipe.service >"$(DESTDIR)$(PREFIX)/lib/systemd/system/pipe.service"

uninstall:
	for name in pipe pipe-sandbox $(notdir $(wildcard plugins/*/cmd/*)); do rm -f "$(DESTDIR)$(PREFIX)/bin/$$name"; done
	rm -f "$(DESTDIR)$(PREFIX)/lib/systemd/system/pipe.service"

package:
	rm -rf dist
	set -e; for arch in amd64 arm64; do \
		GOOS=linux GOARCH=$$arch $(GO) build -trimpath -ldflags '-s -w -X main.release=$(PACKAGE_VERSION)' -o dist/$$arch/ $(COMMANDS); \
		deploy/package.sh dist/$$arch $$arch $(PACKAGE_VERSION) dist; \
		rm -r dist/$$arch; \
	done
	cd dist && sha256sum pipe_* >SHA256SUMS

test:
	$(GO) test -count=1 -parallel 8 ./...

lab:
	$(GO) test -tags lab -count=1 -parallel 4 -timeout 15m ./bot/e2e/lab/...
	$(GO) -C deploy/kubernetes/check test -count=1 .

bench:
	$(GO) test -run '^$$' -bench . -benchtime 1x ./bot/e2e/bench
	$(GO) test -p 1 -run '^$$' -bench . ./security/... ./bot/internal/... ./plugins/...

lint: $(GOLANGCI)
	$(GO) vet -tags lab ./...
	$(GOLANGCI) run

apidiff: $(APIDIFF)
	.ci/apidiff $(APIDIFF)

$(GOLANGCI):
	GOBIN=$(dir $@) $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(APIDIFF):
	GOBIN=$(dir $@) $(GO) install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

# The generated code is committed, so only a change to the protocol needs protoc.
generate:
	GOBIN=$(TOOLS)/protoc $(GO) install google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12
	GOBIN=$(TOOLS)/protoc $(GO) install google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2
	PATH="$(TOOLS)/protoc:$$PATH" protoc --go_out=paths=source_relative:. --go-grpc_out=paths=source_relative:. sdk/wire/plugin.proto
