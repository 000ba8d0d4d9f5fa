#!/bin/sh
# Downloads one night's exports into the bucket's inbox, as RENTAL_USER with RENTAL_PASSWORD.
# Usage: extract.sh RUN_ID BUCKET
set -eu
mkdir -p "$2/inbox"
for name in members stations rides; do
  rows=$(sh rental/download.sh "$1" "$name")
  printf '%s\n' "$rows" > "$2/inbox/${name}_$1.csv"
done
