# run and test need only Go. lint needs golangci-lint v2; e2e and bench-k8s say what they need.

.PHONY: run test build lint apidiff fuzz soak test-traces test-peer e2e bench bench-peer bench-k8s profile

run:
	go run ./cmd/core --demo

# The race detector needs a C compiler; without one the tests run all the same.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

test:
	go test $(RACE) ./...

# The programs that ship, and the benchmarks, are optimised by one CPU profile. "make profile" renews it.
PROFILE := $(CURDIR)/test/perf/allot.pgo

build:
	go build -pgo $(PROFILE) -o bin/allot ./cmd/allot
	go build -pgo $(PROFILE) -o bin/allot-core ./cmd/core

lint:
	go vet ./... && golangci-lint run ./...
	cd test/peer && go vet ./... && golangci-lint run ./...
	cd test/api && go vet ./... && golangci-lint run ./...
	cd k8s && CGO_ENABLED=0 go vet -tags e2e,bench ./...
	$(MAKE) -C k8s lint

# released.zip is the Go API of the last release. At a release, and only once this passes,
# move it on. In test/api: go run . -write ../.. released.zip
apidiff:
	cd test/api && go test ./... && go run . ../.. released.zip

# Runs each fuzz test of the packages in FUZZED. "make test" runs their seeds.
FUZZED ?= ./...
FUZZTIME ?= 30s

fuzz:
	for dir in $$(go list -f '{{.Dir}}' $(FUZZED)); do \
		for name in $$(grep -hos '^func Fuzz[A-Za-z]*' $$dir/*_test.go | cut -c6-); do \
			go test $$dir -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x || exit; \
		done; \
	done

STEPS ?= 10000000

soak:
	GOGC=400 go test ./test/reference -run TestSeededRuns -steps $(STEPS) -timeout 0 -v

# The long traces are too slow under the race detector, and are left out of "test".
test-traces:
	go test ./internal/sim/...

test-peer:
	cd test/peer && go test ./...

bench:
	go run -pgo $(PROFILE) ./test/perf/cmd/bench $(ARGS)

bench-peer:
	cd test/peer && go run -pgo $(PROFILE) ./cmd/bench $(ARGS)

PROFILED := ^(limits|join|mixed/small|users/usage|pools|storm|gangs|mesos/(quota|reserve/1600)|cliff/(sizes|turnover-(control|sizes$$)|wildcard|refused-new)|grpc)

profile:
	dir=$$(mktemp -d) && go build -trimpath -o $$dir/bench ./test/perf/cmd/bench && \
		$$dir/bench -count 1 -run '$(PROFILED)' -cpuprofile $$dir/cpu >/dev/null && \
		go tool pprof -proto -output $(PROFILE) $$dir/cpu.allot.* && rm -r $$dir

e2e:
	$(MAKE) -C k8s e2e

bench-k8s:
	$(MAKE) -C k8s bench
