#!/bin/sh
# Prints the SQL that opens a run and puts the lines of its files, without their headers, into stg.line.
# Usage: read_inbox.sh RUN_ID BUCKET
set -eu
echo "INSERT INTO log.run VALUES ($1);"
echo "DELETE FROM stg.line;"
for name in members stations rides; do
  sed -e 1d -e "s/'/''/g" -e "s/.*/INSERT INTO stg.line VALUES ($1, '$name', '&');/" "$2/inbox/${name}_$1.csv"
done
