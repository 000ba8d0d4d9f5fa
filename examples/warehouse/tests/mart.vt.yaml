dim_station:
  extends: _two_nights
  dimension:
    table: mart.dim_station
    type: 1
    from: {table: ods.station, where: run_id = 20250602}
    key: station_code
    tracked: [name, docks]
    surrogate_key: station_key
    deleted: {is_deleted: true}
    job: {sql: {file: jobs/dim_station.sql}}

dim_member:
  extends: _two_nights
  dimension:
    table: {table: mart.dim_member, where: member_key <> 0}
    type: 2
    from: {table: ods.member, where: run_id = 20250602}
    key: member_id
    tracked: [plan, town]
    surrogate_key: member_key
    valid_from: valid_from
    valid_to: valid_to
    open_end: 9999-12-31
    ends: exclusive
    current: {is_current: true}
    deleted: {is_deleted: true}
    changed_at: updated_at
    job: {sql: {file: jobs/dim_member.sql}}

the_joins_keep_every_ride:
  extends: _two_nights
  steps:
    - joins_keep_rows: {model: mart.fact_ride}

the_fact_has_every_ride_and_only_known_keys:
  extends: _two_nights
  steps:
    - build: mart.fact_ride
    - row_count: {of: mart.fact_ride, is: ods.ride}
    - not_null: {of: mart.fact_ride, columns: [member_key, station_key]}
    - references: {of: mart.fact_ride, columns: member_key, to: mart.dim_member}
    - references: {of: mart.fact_ride, columns: station_key, to: mart.dim_station}
