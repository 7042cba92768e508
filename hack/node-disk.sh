#!/usr/bin/env bash
# Usage: hack/node-disk.sh IMAGE DIR
# Writes an image's files to DIR as a disk for QEMU, beside their kernel and initramfs.
set -euo pipefail
container=$(buildah from --pull-never "$1")
trap 'buildah rm "$container" >/dev/null' EXIT
root=$(buildah mount "$container")

mkdir -p "$2"
cp "$root"/boot/vmlinuz-* "$2/kernel"
cp "$root"/boot/initrd.img-* "$2/initramfs"
rm -f "$2/disk"
# The file is sparse, and a run writes only to a snapshot of it.
mkfs.ext4 -q -O ^has_journal -d "$root" "$2/disk" 12G
