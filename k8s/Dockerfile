# Build from the repository's root: docker build -f k8s/Dockerfile -t allot-k8s .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH
WORKDIR /src/k8s
# With .git, from which the Go tool stamps the version.
COPY . /src
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -pgo /src/test/perf/allot.pgo -ldflags='-s -w' -o /out/ ./cmd/...

FROM scratch
COPY --from=build /out/allot-k8s /out/allot-k8shim /
# For TLS to servers outside the cluster, such as an LDAP directory.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY LICENSE /LICENSE
USER 65532:65532
EXPOSE 9080
# Port 9080 on the pod's address, as in YuniKorn's image.
ENTRYPOINT ["/allot-k8s", "--http=:9080", "--plain-http"]
