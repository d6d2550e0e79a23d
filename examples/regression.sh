#!/usr/bin/env bash
# A gate for CI: fail if marks that look or sound alike no longer find one another.
# Usage: regression.sh [INPUT [METRIC=FLOOR]...], with marks named CLASS-ANYTHING.
set -euo pipefail
examples=$(dirname "$0")
floors=("${@:2}")
[ ${#floors[@]} -gt 0 ] || floors=(mAP=0.97 R@1=0.98)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

gate() {
    hovw-index build "$scratch/marks.idx" "$@" --no-thumbnails
    hovw-search "$scratch/marks.idx" "$@" -k 100 |
        hovw-eval --classes names --collection "$scratch/marks.idx" --format table \
            "${floors[@]/#/--fail-under=}"
    rm -r "$scratch/marks.idx"
}

gate "${1:-$examples/marks}"
[ $# -gt 0 ] || gate "$examples/lettered" "$examples/names.csv"
