# Bases for the other tests. The bucket is the test's own folder.

_empty:
  source: dwh
  steps:
    - sql: {file: jobs/schema.sql}

_one_night:
  extends: _empty
  steps:
    - run:
        command: sh jobs/extract.sh 20250601 ${VERITABLE_TMP}
        env: &login {RENTAL_USER: warehouse, RENTAL_PASSWORD: only-an-example}
    - run: sh jobs/read_inbox.sh 20250601 ${VERITABLE_TMP} > ${VERITABLE_TMP}/lines.sql
    - sql: {file: "${VERITABLE_TMP}/lines.sql"}
    - sql: {file: jobs/staging.sql}
    - run: sh jobs/archive.sh 20250601 ${VERITABLE_TMP}
    - sql: {file: jobs/ods.sql}
    - sql: {file: jobs/dim_station.sql}
    - sql: {file: jobs/dim_member.sql}

# A member changes plan, one leaves and one joins; a station grows, one closes and one opens.
_two_nights:
  extends: _one_night
  steps:
    - run: {command: "sh jobs/extract.sh 20250602 ${VERITABLE_TMP}", env: *login}
    - run: sh jobs/read_inbox.sh 20250602 ${VERITABLE_TMP} > ${VERITABLE_TMP}/lines.sql
    - sql: {file: "${VERITABLE_TMP}/lines.sql"}
    - sql: {file: jobs/staging.sql}
    - run: sh jobs/archive.sh 20250602 ${VERITABLE_TMP}
    - sql: {file: jobs/ods.sql}
    - sql: {file: jobs/dim_station.sql}
    - sql: {file: jobs/dim_member.sql}
