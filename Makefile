# Go takes the version from git. Set VERSION to name a build from other sources.
LDFLAGS = $(if $(VERSION),-X github.com/rouse/rouse/internal/cli.release=$(VERSION))

.PHONY: build test ci dist simulate soak fuzz bench

build:
	CGO_ENABLED=0 go build -buildvcs=auto -ldflags '$(LDFLAGS)' -o rouse ./cmd/rouse

test:
	go test -timeout 30m ./...

ci:
	.ci/run

dist:
	LDFLAGS='$(LDFLAGS)' packaging/dist

simulate:
	go test ./internal/simulation -run TestSimulation -seeds 10000 -timeout 0

# Kills the daemon KILLS times on each database.
KILLS = 5000
SEED = 1
soak:
	go test ./e2e -run TestKillsAtRandomMoments -kills $(KILLS) -seed $(SEED) -parallel 4 -v -timeout 0

# Runs each fuzz target in turn. An input that fails is saved under its package's testdata/fuzz.
FUZZ = .
FUZZTIME = 1m
fuzz:
	@failed=; \
	for target in $$(grep -rEo --include='*_test.go' '^func Fuzz\w+' . | sed -E 's|/[^/]*:func |:|' | sort | grep -E '$(FUZZ)'); do \
		echo "== $$target"; \
		go test "$${target%:*}" -run '^$$' -fuzz "^$${target#*:}\$$" -fuzztime $(FUZZTIME) $(FUZZFLAGS) || failed="$$failed $$target"; \
	done; \
	test -z "$$failed" || { echo "failed:$$failed"; exit 1; }

bench:
	cd bench && go test -run '^$$' -bench Cron -benchtime 100ms -count 5
	go test ./internal/rules/trigger ./internal/rules/schedule -run '^$$' -bench 'Rule|StoredNext' -benchtime 100ms
	go test -p 1 ./internal/host/proxy ./internal/host/workspace -run '^$$' -bench 'Request|Start'
	cd bench && go test -run '^$$' -bench Load -timeout 0 -plot ../docs/images/performance.svg
	cd bench && go test -run '^$$' -bench 'Transcripts|History' -timeout 0
	cd bench && go test -run '^$$' -bench Chats -timeout 0
	cd bench && go test -run '^$$' -bench Runners -timeout 0
