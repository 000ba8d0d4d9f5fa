#!/bin/sh
# Stands in for the rental system's API: prints one night's export to whoever has the login.
# Usage: download.sh RUN_ID NAME
if [ "$RENTAL_USER:$RENTAL_PASSWORD" != warehouse:only-an-example ]; then
  echo "401: access denied for $RENTAL_USER" >&2
  exit 1
fi
cat "rental/$1/$2.csv"
