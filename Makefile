# run and test need only Go. lint needs golangci-lint v2; e2e and bench-k8s say what they need.

.PHONY: run test build lint apidiff fuzz soak test-traces test-peer e2e bench bench-peer bench-k8s

run:
	go run ./cmd/core --demo

# The race detector needs a C compiler; without one the tests run all the same.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

test:
	go test $(RACE) ./...

build:
	go build -o bin/allot ./cmd/allot
	go build -o bin/allot-core ./cmd/core

lint:
	go vet ./... && golangci-lint run ./...
	cd test/peer && go vet ./... && golangci-lint run ./...
	cd test/api && go vet ./... && golangci-lint run ./...
	cd k8s && CGO_ENABLED=0 go vet -tags e2e,bench ./...
	$(MAKE) -C k8s lint

# released.zip is the Go API of commit b7ed142. To move it to a later release, check that
# out in DIR and run, in test/api: go run . -write DIR released.zip
apidiff:
	cd test/api && go test ./... && go run . ../.. released.zip

fuzz:
	go test ./internal/config -run '^$$' -fuzz '^FuzzParse$$' -fuzztime 10s
	go test ./internal/config -run '^$$' -fuzz '^FuzzParseQuantity$$' -fuzztime 5s

soak:
	GOGC=400 go test ./test/reference -run TestSeededRuns -steps 10000000 -timeout 0 -v

# The long traces are too slow under the race detector, and are left out of "test".
test-traces:
	go test ./internal/sim/...

test-peer:
	cd test/peer && go test ./...

bench:
	go run ./test/perf/cmd/bench $(ARGS)

bench-peer:
	cd test/peer && go run ./cmd/bench $(ARGS)

e2e:
	$(MAKE) -C k8s e2e

bench-k8s:
	$(MAKE) -C k8s bench
