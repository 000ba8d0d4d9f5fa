a_wrong_login_stops_the_extract:
  steps:
    - run:
        command: sh jobs/extract.sh 20250601 ${VERITABLE_TMP}
        env: {RENTAL_USER: stranger, RENTAL_PASSWORD: only-an-example}
        fails: access denied
    - file_absent: ${VERITABLE_TMP}/inbox/*

staged_files_are_archived:
  extends: _one_night
  steps:
    - file_exists: ${VERITABLE_TMP}/archive/20250601/rides_20250601.csv
    - file_absent: ${VERITABLE_TMP}/inbox/*

staging_takes_good_lines_and_rejects_bad_ones:
  extends: _one_night
  steps:
    - matches:
        of: {table: log.file_load, columns: [file, loaded, rejected]}
        key: file
        to:
          rows:
            - {file: members, loaded: 4, rejected: 0}
            - {file: stations, loaded: 3, rejected: 0}
            - {file: rides, loaded: 4, rejected: 1}

the_ods_rejects_a_ride_that_is_sent_again:
  extends: _one_night
  steps:
    - sql: |
        INSERT INTO log.run VALUES (20250602);
        INSERT INTO stg.ride VALUES
          (20250602, '9001', '101', 'CEN', '2025-06-01 08:02:00', '14', '0'),
          (20250602, '9100', '101', 'MKT', '2025-06-02 08:05:00', '12', '0');
    - sql: {file: jobs/ods.sql}
    - matches:
        of: {table: log.table_load, where: run_id = 20250602}
        to: {rows: [{run_id: 20250602, target: ods.ride, loaded: 1, rejected: 1}]}

every_staged_row_reaches_the_ods:
  extends: _two_nights
  steps:
    - row_count: {of: ods.member, per: run_id, is: stg.member}
    - row_count: {of: ods.station, per: run_id, is: stg.station}
    - row_count: {of: ods.ride, per: run_id, is: stg.ride}

the_logs_account_for_every_run:
  extends: _two_nights
  steps:
    - logged: {of: stg.ride, per: run_id, log: {table: log.file_load, where: "file = 'rides'"}, count: loaded}
    - logged: {of: stg.reject, per: [run_id, file], log: log.file_load, count: rejected}
    - logged: {of: ods.ride, per: run_id, log: {table: log.table_load, where: "target = 'ods.ride'"}, count: loaded}

columns_land_where_they_belong:
  extends: _one_night
  steps:
    - matches:
        of: ods.member
        to: {file: rental/20250601/members.csv}
        map: {member_id: id, plan: tariff, town: home_town, updated_at: modified}
        key: id
        partial: true
    - contains:
        of: ods.ride
        to: {rows: [{ride_id: 9002, member_id: 102, station_code: MKT, minutes: 35, fare: 1.75}]}
        key: ride_id
        partial: true
