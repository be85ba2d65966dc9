# One set of flags for every target, so that Kubernetes is compiled once.
export CGO_ENABLED := 0

# Programs on PATH win over those that "make tools" installs here.
KUBERNETES ?= 1.34
TOOLS ?= $(HOME)/.cache/allot/kubernetes-$(KUBERNETES)
export PATH := $(PATH):$(TOOLS)/bin
PROGRAMS := etcd kube-apiserver kube-controller-manager kube-scheduler kubectl helm

# "make e2e" plays its scenarios on each of these. FLAGS go to the tests, such as -run.
SCHEDULERS ?= $(notdir $(wildcard cmd/*))

GOLANGCI_LINT ?= golangci-lint

.PHONY: build test lint tools e2e soak bench

build:
	go build -o bin/ $(SCHEDULERS:%=./cmd/%)

test:
	go test ./...

lint:
	$(GOLANGCI_LINT) run --build-tags e2e,bench ./...

tools:
	@for program in $(PROGRAMS); do \
		command -v $$program >/dev/null && continue; \
		command -v micromamba >/dev/null || { echo "install micromamba, or put these on PATH: $(PROGRAMS)" >&2; exit 1; }; \
		exec micromamba $(if $(wildcard $(TOOLS)/conda-meta),install,create) --yes --quiet --prefix $(TOOLS) --override-channels --channel conda-forge \
			etcd kubernetes-server=$(KUBERNETES) kubernetes-client=$(KUBERNETES) kubernetes-helm; \
	done

bin/admission-controller: go.mod
	go build -o $@ github.com/apache/yunikorn-k8shim/pkg/cmd/admissioncontroller

e2e: build tools bin/admission-controller
	go build -C .. -o k8s/bin/allot ./cmd/allot
	$(MAKE) --no-print-directory --jobs --output-sync --keep-going $(SCHEDULERS:%=e2e-%)

# The scenarios mostly wait, so the programs are tested at once, each in a network of its own.
e2e-%:
	ALLOT_SCHEDULER=$* go test -tags e2e -count 1 -parallel 16 -timeout 12m ./e2e $(FLAGS)

soak: build tools
	go test -tags e2e -count 1 -timeout 0 -v ./soak $(FLAGS)

bin/yunikorn: go.mod
	go build -o $@ github.com/apache/yunikorn-k8shim/pkg/cmd/shim

# Everything is built first, so that no compiler runs beside a measurement.
bench: build tools bin/yunikorn
	go test -tags bench -c -o bin/bench ./bench
	cd bench && ../bin/bench -test.bench . -test.benchtime 1x -test.timeout 0 $(FLAGS)
