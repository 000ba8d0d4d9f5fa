-- A ride belongs to the version of its member that was valid when it started.
SELECT r.ride_id, COALESCE(m.member_key, 0) AS member_key, s.station_key, r.started_at, r.minutes, r.fare
FROM ods.ride AS r
LEFT JOIN mart.dim_member AS m
  ON m.member_id = r.member_id AND r.started_at >= m.valid_from AND r.started_at < m.valid_to
LEFT JOIN mart.dim_station AS s ON s.station_code = r.station_code
