# packaging/setup.sh installs what each target needs, and Go under .cache if the
# machine's own is too old.
export PATH := $(CURDIR)/.cache/go/bin:$(PATH):/usr/sbin

VERSION ?= $(shell git describe --always --dirty 2>/dev/null || echo devel)
GOLANGCI_LINT_VERSION = v2.15.0
GOLANGCI_LINT = .cache/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

.PHONY: build setup demo test lint bench clean

build: setup
	CGO_ENABLED=0 go build -trimpath -ldflags '-X main.version=$(VERSION)' -o bin/lilygate ./cmd/lilygate

setup:
	@packaging/setup.sh

demo: build
	packaging/demo.sh bin/lilygate

test:
	@packaging/setup.sh test
	go test -race -timeout 30m ./...

lint: $(GOLANGCI_LINT)
	go vet ./...
	CGO_ENABLED=0 go build ./...
	$(GOLANGCI_LINT) run
	shellcheck --external-sources .ci/run $$(find packaging internal -name '*.sh')

$(GOLANGCI_LINT):
	@packaging/setup.sh lint
	GOBIN=$(CURDIR)/$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

# BENCH is a regular expression that picks benchmarks by name.
BENCH ?= .
bench:
	@packaging/setup.sh bench
	CGO_ENABLED=0 go test -p 1 -timeout 6h -run '^$$' -bench '$(BENCH)' ./...

clean:
	rm -rf bin dist
