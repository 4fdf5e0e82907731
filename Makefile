export CGO_ENABLED := 0

GOLANGCI_VERSION := v2.15.0
TOOLS := $(shell go env GOPATH)/pipe-tools
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
COMMANDS := ./bot/cmd/... ./security/sandbox/cmd/... $(wildcard ./plugins/*/cmd/*)

.PHONY: generate build run test lab lint

build:
	go build -ldflags '-s -w' -o bin/ $(COMMANDS)

run: build
	@bin/pipe --config $(or $(PIPE_CONFIG),config.toml)

test:
	go test -count=1 -parallel 8 ./...

lab:
	go test -tags lab -count=1 -parallel 4 -timeout 15m ./bot/e2e/lab/...

lint: $(GOLANGCI)
	go vet -tags lab ./...
	$(GOLANGCI) run

$(GOLANGCI):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

# The generated code is committed, so only a change to the protocol needs protoc.
generate:
	GOBIN=$(TOOLS)/protoc go install google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12
	GOBIN=$(TOOLS)/protoc go install google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2
	PATH="$(TOOLS)/protoc:$$PATH" protoc --go_out=paths=source_relative:. --go-grpc_out=paths=source_relative:. sdk/wire/plugin.proto
