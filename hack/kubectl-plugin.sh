#!/usr/bin/env bash
# Runs the hpa-handover beside this file as "kubectl hpa-handover". It is not a link, because krew refuses an archive with one.
exec -a kubectl-hpa_handover "$(dirname "$(readlink -f "$0")")/hpa-handover" "$@"
