#!/usr/bin/env bash
# Makes stand-ins for the Dockerfile's two base images, for a machine that cannot pull any.
set -euo pipefail
runtime=localhost/hpa-handover-runtime
build=localhost/hpa-handover-build

if ! buildah inspect --type image $runtime >/dev/null 2>&1; then
	container=$(buildah from scratch)
	root=$(buildah mount "$container")
	# shellcheck disable=SC2016 # apt expands it
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	debootstrap --variant=minbase bookworm "$root" "$mirror"
	# As in Debian's own image: no package starts its server, and none is kept once it is installed.
	install --mode=755 <(printf '#!/bin/sh\nexit 101\n') "$root/usr/sbin/policy-rc.d"
	rm -r "$root"/var/cache/apt/archives/*.deb "$root"/var/lib/apt/lists/* "$root"/usr/share/{doc,locale}/*
	buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
	buildah commit --quiet --rm "$container" $runtime
fi

if ! buildah inspect --type image $build >/dev/null 2>&1; then
	container=$(buildah from --pull-never $runtime)
	buildah copy --quiet "$container" "$(go env GOROOT)" /usr/local/go
	buildah copy --quiet "$container" /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
	# The caches are mounted at the paths that they have outside, so that what is compiled there is used here.
	for name in GOPROXY GOSUMDB GOFLAGS GOMODCACHE GOCACHE; do
		buildah config --env "$name=$(go env $name)" "$container"
	done
	buildah config --env GOPATH=/go --env PATH=/usr/local/go/bin:/usr/bin:/bin "$container"
	buildah commit --quiet --rm "$container" $build
fi
