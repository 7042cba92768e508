#!/usr/bin/env bash
# Usage: hack/dist.sh VERSION REPO_URL OS/ARCH...
# Writes a release's files to ./dist: the archives, their checksums, and the manifest for krew.
set -euo pipefail
version=$1 repo_url=$2
shift 2
root=$(dirname "$0")/..

rm -rf dist
mkdir dist
sed "s|VERSION|$version|; s|REPO_URL|$repo_url|" "$root/hack/krew.yaml" >dist/hpa-handover.yaml
for platform in "$@"; do
	os=${platform%/*} arch=${platform#*/}
	name=hpa-handover_${version}_${os}_$arch
	mkdir "dist/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -C "$root" \
		-ldflags "-s -w -X github.com/hpa-handover/hpa-handover/internal/version.stamped=$version" \
		-o "$PWD/dist/$name/hpa-handover" ./cmd/hpa-handover
	cp "$root"/{LICENSE,README.md,plugin.yaml} "dist/$name"
	install -m 755 "$root/hack/kubectl-plugin.sh" "dist/$name/kubectl-hpa_handover"
	tar --create --gzip --owner=0 --group=0 --numeric-owner --file "dist/$name.tar.gz" --directory dist "$name"
	rm -r "dist/$name"

	checksum=$(cd dist && sha256sum "$name.tar.gz")
	echo "$checksum" >>dist/checksums.txt
	cat >>dist/hpa-handover.yaml <<-EOF
		    - selector:
		        matchLabels: {os: $os, arch: $arch}
		      uri: $repo_url/releases/download/$version/$name.tar.gz
		      sha256: "${checksum%% *}"
		      bin: hpa-handover
		      files:
		        - {from: $name/hpa-handover, to: .}
		        - {from: $name/LICENSE, to: .}
	EOF
done
