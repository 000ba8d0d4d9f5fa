-- Splits the run's lines into columns, and sets aside those that have another form than their file's.
INSERT INTO stg.reject
SELECT * FROM stg.line
WHERE NOT line ~ CASE file
  WHEN 'members' THEN '^\d+,\w+,[^,]*,[-\d :]+$'
  WHEN 'stations' THEN '^\w+,[^,]+,\d+$'
  WHEN 'rides' THEN '^\d+,\d*,\w+,[-\d :]+,\d+,\d+$'
END;

CREATE OR REPLACE TEMPORARY VIEW accepted AS
SELECT run_id, file, string_to_array(line, ',') AS cell
FROM (SELECT * FROM stg.line EXCEPT ALL SELECT * FROM stg.reject) AS good;

INSERT INTO stg.member SELECT run_id, cell[1], cell[2], cell[3], cell[4] FROM accepted WHERE file = 'members';
INSERT INTO stg.station SELECT run_id, cell[1], cell[2], cell[3] FROM accepted WHERE file = 'stations';
INSERT INTO stg.ride
SELECT run_id, cell[1], cell[2], cell[3], cell[4], cell[5], cell[6] FROM accepted WHERE file = 'rides';

INSERT INTO log.file_load
SELECT run_id, file,
  (SELECT count(*) FROM accepted AS a WHERE a.file = l.file),
  (SELECT count(*) FROM stg.reject AS r WHERE r.file = l.file AND r.run_id = l.run_id)
FROM stg.line AS l
GROUP BY run_id, file;
