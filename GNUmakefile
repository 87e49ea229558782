PLUGIN := github.com/packerpluginsalt/salt
VERSION := $(shell sed -n 's/^\tVersion = "\(.*\)"/\1/p' version/version.go)

LINTERS := golangci-lint shellcheck ruff mypy
# The slowest come first, as two are fetched at a time.
TEST_TOOLS := onedir guest-debian13 guest-extras guest salt-3008 salt-3007 salt-3006 disk ansible wheels old-python packer packer-1.9.5 tofu pwsh
CHECK_TOOLS := guest salt-3008 salt-3007 salt-3006 packer pwsh
# A few short scenarios of each provisioner: a build, its verdict, its secrets and a reboot.
CHECK_SCENARIOS := masterless/highstate/3008 masterless/idempotent secrets/no-trace/3008 reboots/resume/3008 \
	salt-ssh/example salt-ssh/secrets cloud-map/nodes
# Go's test cache cannot see the tools or the plugin that tests run, hence -count=1.
# Scenarios often wait, as for a reboot, so one more runs than there are cores.
GO_TEST = go test -count=1 -timeout 75m -parallel $$(($$(nproc) + 1))
FETCH := xargs -n 1 -P 2 scripts/fetch

.NOTPARALLEL:
.PHONY: build dev generate tools lint check test test-latest-salt demo bench snapshot check-release clean

build:
	go build -o packer-plugin-salt .

# Installs the plugin for your own Packer, 1.11 or newer: older ones load no prerelease.
dev: build
	packer plugins install --path packer-plugin-salt $(PLUGIN)

# Writes the HCL specs, the option tables in docs/ and .web-docs/.
generate:
	go generate ./...
	go run ./scripts/docgen

tools:
	@scripts/fetch test-packages
	@echo $(TEST_TOOLS) $(LINTERS) | $(FETCH)

lint:
	@echo $(LINTERS) | $(FETCH)
	scripts/lint

# The quick tier of tests, to run before each commit.
check: lint
	@scripts/fetch test-packages
	@echo $(CHECK_TOOLS) | $(FETCH)
	$(GO_TEST) $$(go list ./... | grep -v '/e2e$$')
	$(GO_TEST) ./e2e -run "$$(printf '|TestScenarios/^%s$$' $(CHECK_SCENARIOS) | cut -c2-)"

test: tools lint
	$(GO_TEST) ./...

# The scenarios and the comparison with plain Salt, on the newest release of Salt that there is.
test-latest-salt: tools
	@scripts/fetch salt-latest
	TEST_SALT=latest $(GO_TEST) ./e2e -run 'TestScenarios|TestSameAsPlainSalt'

demo:
	@scripts/demo

bench:
	@scripts/fetch test-packages
	@echo guest debs salt-3008 packer packer-1.6.6 | $(FETCH)
	go run ./bench

# Builds the release archives into dist/, without a tag and without publishing.
snapshot:
	@scripts/fetch goreleaser
	SNAPSHOT_VERSION=$(VERSION) .cache/bin/goreleaser release --snapshot --clean

check-release: snapshot
	scripts/check-release

# Unless root made them, a guest's files belong to the ids of a user namespace.
clean:
	rm -rf packer-plugin-salt dist output
	rm -rf .cache 2>/dev/null || unshare --map-auto --map-root-user rm -rf .cache
