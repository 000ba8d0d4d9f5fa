#!/bin/sh
# Moves a run's files out of the inbox, once they are staged.
# Usage: archive.sh RUN_ID BUCKET
set -eu
mkdir -p "$2/archive/$1"
mv "$2"/inbox/*_"$1".csv "$2/archive/$1"
