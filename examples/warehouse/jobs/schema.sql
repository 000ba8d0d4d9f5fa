CREATE SCHEMA log;
CREATE TABLE log.run (run_id INT);
CREATE TABLE log.file_load (run_id INT, file TEXT, loaded INT, rejected INT);
CREATE TABLE log.table_load (run_id INT, target TEXT, loaded INT, rejected INT);

-- Staging holds text, under the rental system's names.
CREATE SCHEMA stg;
CREATE TABLE stg.line (run_id INT, file TEXT, line TEXT);
CREATE TABLE stg.reject (run_id INT, file TEXT, line TEXT);
CREATE TABLE stg.member (run_id INT, id TEXT, tariff TEXT, home_town TEXT, modified TEXT);
CREATE TABLE stg.station (run_id INT, code TEXT, label TEXT, docks TEXT);
CREATE TABLE stg.ride (run_id INT, id TEXT, member TEXT, station TEXT, start TEXT, minutes TEXT, cents TEXT);

-- The ODS has types. Each run adds all members and stations, and the day's rides.
CREATE SCHEMA ods;
CREATE TABLE ods.member (run_id INT, member_id INT, plan TEXT, town TEXT, updated_at TIMESTAMP);
CREATE TABLE ods.station (run_id INT, station_code TEXT, name TEXT, docks INT);
CREATE TABLE ods.ride (
  run_id INT, ride_id INT, member_id INT, station_code TEXT, started_at TIMESTAMP, minutes INT, fare DECIMAL(8, 2)
);

CREATE SCHEMA mart;
CREATE SEQUENCE mart.keys;
CREATE TABLE mart.dim_station (station_key INT, station_code TEXT, name TEXT, docks INT, is_deleted BOOLEAN);
CREATE TABLE mart.dim_member (
  member_key INT, member_id INT, plan TEXT, town TEXT,
  valid_from TIMESTAMP, valid_to TIMESTAMP, is_current BOOLEAN, is_deleted BOOLEAN
);
-- For the rides of people who are not members.
INSERT INTO mart.dim_member VALUES (0, NULL, 'guest', NULL, '1900-01-01', '9999-12-31', true, false);
