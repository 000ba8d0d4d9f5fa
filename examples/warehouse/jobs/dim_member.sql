-- Type 2: a change of plan or town closes a member's row and opens another.
CREATE OR REPLACE TEMPORARY VIEW members AS
SELECT * FROM ods.member WHERE run_id = (SELECT max(run_id) FROM log.run);

UPDATE mart.dim_member AS d SET valid_to = m.updated_at, is_current = false
FROM members AS m
WHERE m.member_id = d.member_id AND d.is_current
  AND (m.plan IS DISTINCT FROM d.plan OR m.town IS DISTINCT FROM d.town);

INSERT INTO mart.dim_member
SELECT nextval('mart.keys'), member_id, plan, town, updated_at, TIMESTAMP '9999-12-31', true, false
FROM members AS m
WHERE NOT EXISTS (SELECT 1 FROM mart.dim_member AS d WHERE d.member_id = m.member_id AND d.is_current);

UPDATE mart.dim_member SET is_deleted = member_id NOT IN (SELECT member_id FROM members)
WHERE is_current AND member_key <> 0;
