# packaging/setup.sh installs what each target needs, and Go under .cache if the
# machine's own is too old.
export PATH := $(CURDIR)/.cache/go/bin:$(PATH):/usr/sbin

VERSION ?= $(shell git describe --always --dirty 2>/dev/null || echo devel)
GOLANGCI_LINT_VERSION = 2.12.2
GOLANGCI_LINT = .cache/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
# Its results name files by their whole path, so two checkouts cannot share them.
export GOLANGCI_LINT_CACHE = $(CURDIR)/.cache/golangci-lint
ACTIONLINT_VERSION = 1.7.12
ACTIONLINT = .cache/actionlint-$(ACTIONLINT_VERSION)/bin/actionlint
RUFF_VERSION = 0.16.9
OXLINT_VERSION = 1.2.0
SCRIPT_LINTERS = .cache/ruff-$(RUFF_VERSION)-oxlint-$(OXLINT_VERSION)/bin
PROMTOOL = .cache/promtool/usr/bin/promtool

PREFIX ?= /usr/local
UNITDIR ?= $(PREFIX)/lib/systemd/system
SCRIPTS = .ci/run debian/lilygate.postinst debian/lilygate.postrm debian/tests/service \
	$(shell find configs packaging internal testdata -name '*.sh')

.PHONY: build setup manual install deb demo test test-long test-quick test-systemd lint lint-scripts bench fuzz clean

build: setup
	CGO_ENABLED=0 go build -trimpath -ldflags '-X main.version=$(VERSION)' -o bin/lilygate ./cmd/lilygate

setup:
	@packaging/setup.sh

manual: setup
	rm -rf bin/share
	CGO_ENABLED=0 go run -trimpath -ldflags '-X main.version=$(VERSION)' -tags manual ./cmd/lilygate docs/configuration.md bin/share

install: build manual
	packaging/install.sh '$(DESTDIR)' '$(PREFIX)' '$(UNITDIR)'

deb:
	@packaging/setup.sh deb
	packaging/deb.sh dist

demo: build
	packaging/demo.sh bin/lilygate

GO_TEST = GORACE=atexit_sleep_ms=0 go test -race -vet=off -timeout 1h

test:
	@packaging/setup.sh test
	$(GO_TEST) -skip '^TestLong' ./...

# The tests that each take several campaigns.
test-long:
	@packaging/setup.sh test
	$(GO_TEST) -run '^TestLong' ./...

# Leaves out the tests that need a chroot, the mirror or a browser, and the race detector.
test-quick:
	@packaging/setup.sh test-quick
	CGO_ENABLED=0 go test -short -trimpath -vet=off -timeout 10m ./...

# Boots the package under qemu. Making the guest's disks takes root.
test-systemd: deb
	@packaging/setup.sh test-systemd
	CGO_ENABLED=0 go test -trimpath -c -o bin/sandbox.test ./internal/run/sandbox
	$(if $(filter 0,$(shell id -u)),,sudo) packaging/vm/run.sh dist/lilygate_*.deb bin/sandbox.test .cache/vm

lint: $(GOLANGCI_LINT) $(ACTIONLINT) $(PROMTOOL) build manual lint-scripts
	@packaging/setup.sh lint
	CGO_ENABLED=0 go vet -trimpath -tags manual,failpoints ./...
	CGO_ENABLED=0 go build -trimpath ./...
	CGO_ENABLED=0 GOFLAGS=-trimpath $(GOLANGCI_LINT) run
	packaging/check-imports.sh
	shellcheck --external-sources $(SCRIPTS)
	$(ACTIONLINT) packaging/ci/github.yml
	packaging/verify-units.sh
	$(PROMTOOL) test rules packaging/lint/alerts-test.yml

# Without micromamba, setup.sh installs flake8 in the place of ruff.
lint-scripts: $(if $(shell command -v micromamba),$(SCRIPT_LINTERS)/ruff) | setup
	@packaging/setup.sh lint
	PATH="$(CURDIR)/$(SCRIPT_LINTERS):$$PATH" packaging/lint-scripts.sh

# Neither needs the Python that ruff's package would bring.
$(SCRIPT_LINTERS)/ruff:
	micromamba create --quiet --yes --no-deps --prefix $(abspath $(@D)/..) --channel conda-forge ruff=$(RUFF_VERSION) oxlint=$(OXLINT_VERSION)

# Compiling it takes minutes, so conda-forge's build serves where there is micromamba.
$(GOLANGCI_LINT): | setup
	{ command -v micromamba && micromamba create --quiet --yes --prefix $(abspath $(@D)/..) --channel conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION); } || \
		GOBIN=$(CURDIR)/$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)

$(ACTIONLINT): | setup
	{ command -v micromamba && micromamba create --quiet --yes --prefix $(abspath $(@D)/..) --channel conda-forge actionlint=$(ACTIONLINT_VERSION); } || \
		GOBIN=$(CURDIR)/$(@D) go install github.com/rhysd/actionlint/cmd/actionlint@v$(ACTIONLINT_VERSION)

# Debian 12 has it only in the server's package, and installing that would start the server.
$(PROMTOOL):
	@packaging/setup.sh lint
	mkdir -p .cache/promtool
	cd .cache/promtool && { apt-get download promtool 2>/dev/null || apt-get download prometheus; } && dpkg-deb --extract ./*.deb . && rm ./*.deb

# BENCH is a regular expression that picks benchmarks by name.
BENCH ?= .
bench:
	@packaging/setup.sh bench
	CGO_ENABLED=0 go test -p 1 -timeout 6h -run '^$$' -bench '$(BENCH)' ./...

# FUZZ is a regular expression that picks fuzz tests by name or path.
FUZZ ?= .
FUZZTIME ?= 2m
fuzz: setup
	CGO_ENABLED=0 packaging/fuzz.sh '$(FUZZTIME)' '$(FUZZ)'

clean:
	rm -rf bin dist
