-- Type 1: a station has one row, which is overwritten.
CREATE OR REPLACE TEMPORARY VIEW stations AS
SELECT * FROM ods.station WHERE run_id = (SELECT max(run_id) FROM log.run);

UPDATE mart.dim_station AS d SET name = s.name, docks = s.docks
FROM stations AS s WHERE s.station_code = d.station_code;

INSERT INTO mart.dim_station
SELECT nextval('mart.keys'), station_code, name, docks, false
FROM stations WHERE station_code NOT IN (SELECT station_code FROM mart.dim_station);

UPDATE mart.dim_station SET is_deleted = station_code NOT IN (SELECT station_code FROM stations);
