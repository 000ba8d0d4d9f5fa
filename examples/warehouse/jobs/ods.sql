-- Gives the latest run's rows their types and the warehouse's names.
INSERT INTO ods.member
SELECT run_id, id::INT, tariff, NULLIF(home_town, ''), modified::TIMESTAMP
FROM stg.member WHERE run_id = (SELECT max(run_id) FROM log.run);

INSERT INTO ods.station
SELECT run_id, code, label, docks::INT
FROM stg.station WHERE run_id = (SELECT max(run_id) FROM log.run);

-- The rental system sends a ride again if it is unsure that it has arrived. The repeat is rejected.
INSERT INTO ods.ride
SELECT run_id, id::INT, NULLIF(member, '')::INT, station, start::TIMESTAMP, minutes::INT, cents::INT * 0.01
FROM stg.ride WHERE run_id = (SELECT max(run_id) FROM log.run) AND id::INT NOT IN (SELECT ride_id FROM ods.ride);

INSERT INTO log.table_load
SELECT run_id, target, sum(loaded), sum(staged) - sum(loaded)
FROM (
  SELECT run_id, 'ods.member' AS target, 1 AS staged, 0 AS loaded FROM stg.member
  UNION ALL SELECT run_id, 'ods.member', 0, 1 FROM ods.member
  UNION ALL SELECT run_id, 'ods.station', 1, 0 FROM stg.station
  UNION ALL SELECT run_id, 'ods.station', 0, 1 FROM ods.station
  UNION ALL SELECT run_id, 'ods.ride', 1, 0 FROM stg.ride
  UNION ALL SELECT run_id, 'ods.ride', 0, 1 FROM ods.ride
) AS counted
WHERE run_id = (SELECT max(run_id) FROM log.run)
GROUP BY run_id, target;
