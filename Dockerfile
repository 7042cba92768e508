# One image for the sidecar, the hook's Job and the webhook.
ARG BUILD_IMAGE=golang:1.26-bookworm
# Any Debian or Ubuntu.
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM --platform=$BUILDPLATFORM ${BUILD_IMAGE} AS build
ARG TARGETARCH
ENV CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH

# The Makefile reads this pin too. A v4 version works as well.
ARG HELM_VERSION=v3.19.4
# go install puts a program for another architecture in a folder of its own.
RUN module=helm.sh/helm/${HELM_VERSION%%.*} && \
    go install -ldflags "-s -w -X $module/internal/version.version=$HELM_VERSION" "$module/cmd/helm@$HELM_VERSION" && \
    mkdir /out && find "$(go env GOPATH)/bin" -name helm -exec mv {} /out/helm \;

WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN go build -ldflags "-s -w -X github.com/hpa-handover/hpa-handover/internal/version.stamped=$VERSION" \
    -o /out/ ./cmd/...

FROM ${RUNTIME_IMAGE}
# ssh refuses to run as a user with no name, so libnss-unknown names any UID that a cluster assigns.
# tini collects the processes that a timed-out render leaves, which Argo CD's plugin server does not.
# The user comes first, or a package's own group could take 999.
RUN groupadd --gid 999 argocd && \
    useradd --uid 999 --gid 999 --home-dir /home/argocd --no-create-home argocd && \
    apt-get update && \
    apt-get install --yes --no-install-recommends ca-certificates git libnss-unknown openssh-client tini && \
    rm -rf /var/lib/apt/lists/* && \
    mkdir -p /home/argocd/cmp-server/config /home/argocd/cmp-server/plugins && \
    ln -s /app/config/ssh/ssh_known_hosts /etc/ssh/ssh_known_hosts
COPY --from=build /out/ /usr/local/bin/
COPY plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
# The only place that is written to.
ENV HOME=/tmp
# The repo server's own, so that it may open the sidecar's socket. A number, so that runAsNonRoot can check it.
USER 999:999
ENTRYPOINT ["hpa-handover"]
