#!/usr/bin/env bash
# A gate for CI: fail if look-alike marks no longer find one another.
# Usage: regression.sh [FOLDER [METRIC=FLOOR]...], with images named CLASS-ANYTHING.png.
set -euo pipefail
marks=${1:-$(dirname "$0")/marks}
floors=("${@:2}")
[ ${#floors[@]} -gt 0 ] || floors=(mAP=0.97 R@1=0.98)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

hovw-index build "$scratch/marks.idx" "$marks" --no-thumbnails
hovw-search "$scratch/marks.idx" "$marks" -k 100 |
    hovw-eval --classes names --collection "$scratch/marks.idx" --format table \
        "${floors[@]/#/--fail-under=}"
