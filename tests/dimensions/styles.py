"""Correct jobs of each usual style, in SQL that DuckDB and PostgreSQL both run. They keep `dim` in step with `ods`."""

from dataclasses import dataclass, field, replace

NOW = "TIMESTAMP '${VERITABLE_NOW}'"
TODAY = f"CAST({NOW} AS DATE)"
ODS = """
    CREATE TABLE ods (id INT PRIMARY KEY, name TEXT NOT NULL, town TEXT, updated_at TIMESTAMP);
    INSERT INTO ods
    VALUES (1, 'Ada', 'Ely', '2023-12-01'), (2, 'Bo', NULL, '2023-12-02'), (3, 'Cy', 'Rye', '2023-12-03');
    """
MOVE = "UPDATE ods SET town = 'Hay', updated_at = '2024-01-15' WHERE id = 1"
DIFFERS = "(o.name <> dim.name OR o.town IS DISTINCT FROM dim.town)"
SAME = "o.id = dim.id AND o.name = dim.name AND o.town IS NOT DISTINCT FROM dim.town"
NEXT_KEY = "(SELECT coalesce(max(sk), 0) FROM dim) + row_number() OVER (ORDER BY o.id)"
TYPE_1 = {"table": "dim", "type": 1, "from": "ods", "key": "id", "tracked": ["name", "town"], "surrogate_key": "sk"}
TYPE_2 = TYPE_1 | {"type": 2, "valid_from": "since", "valid_to": "until"}


@dataclass(frozen=True)
class Style:
    dim: str
    job: str
    declared: dict = field(default_factory=dict)
    ods: str = ODS
    # Between the two loads, so that there is history to keep.
    edit: str = MOVE
    kinds: tuple = ("duckdb", "postgres")

    def test(self, job=None):
        """The correct job loads the dimension, and `job` is tested."""
        first, second = (self.job.replace("${VERITABLE_NOW}", day) for day in ("2024-01-01", "2024-02-01"))
        scripts = [f"{self.ods}; {self.dim}", first, self.edit, second]
        return {
            "source": "dwh",
            "steps": [{"sql": script} for script in scripts],
            "dimension": self.declared | {"job": {"sql": job or self.job}},
        }


def table(*more, time="TIMESTAMP"):
    history = [f"since {time}", f"until {time}"] if time else []
    return f"CREATE TABLE dim ({', '.join(['sk BIGINT', 'id INT', 'name TEXT', 'town TEXT', *history, *more])})"


def close_then_insert(start=NOW, end=NOW, open_end=None, time="TIMESTAMP", **declared):
    is_open = f"until = {open_end}" if open_end else "until IS NULL"
    job = f"""
        UPDATE dim SET until = {end} WHERE {is_open} AND NOT EXISTS (SELECT 1 FROM ods o WHERE {SAME});
        INSERT INTO dim SELECT {NEXT_KEY}, id, name, town, {start}, {open_end or "NULL"} FROM ods o
        WHERE id NOT IN (SELECT id FROM dim WHERE {is_open})"""
    return Style(table(time=time), job, TYPE_2 | {"ends": "exclusive"} | declared)


def changed(style, **declared):
    return replace(style, declared=style.declared | declared)


def date_key(day):
    return f"CAST(replace(CAST(CAST({day} AS DATE) AS TEXT), '-', '') AS INT)"


PLAIN = close_then_insert()
STYLES = {
    "close_then_insert": PLAIN,
    "inclusive_dates": changed(
        close_then_insert(TODAY, f"{TODAY} - 1", "'9999-12-31'", "DATE"), ends="inclusive", open_end="9999-12-31"
    ),
    "inclusive_timestamps": changed(
        close_then_insert(NOW, f"{NOW} - INTERVAL '1 millisecond'", "'9999-12-31 23:59:59'"),
        ends="inclusive",
        open_end="9999-12-31",
    ),
    "integer_date_keys": changed(
        close_then_insert(date_key(NOW), date_key(f"{TODAY} - 1"), "99991231", "INT"),
        ends="inclusive",
        open_end=99991231,
    ),
    "zoned_until_infinity": changed(close_then_insert(open_end="'infinity'", time="TIMESTAMPTZ"), open_end="infinity"),
    "an_early_open_end": changed(close_then_insert(open_end="'2099-12-31'"), open_end="2099-12-31"),
    "real_dates": close_then_insert("current_date", "current_date", time="DATE"),
    "real_inclusive_dates": close_then_insert("current_date", "current_date - 1", time="DATE", ends="inclusive"),
}
REAL_CLOCK = close_then_insert("now()", "now()", time="TIMESTAMPTZ")
STYLES["real_clock"] = replace(REAL_CLOCK, job=f"BEGIN; {REAL_CLOCK.job}; COMMIT")
STYLES["first_version_since_ever"] = close_then_insert(
    f"CASE WHEN id IN (SELECT id FROM dim) THEN {NOW} ELSE '1900-01-01' END"
)

STYLES["merge"] = Style(
    "CREATE SEQUENCE keys; " + table("is_current BOOLEAN"),
    f"""
    MERGE INTO dim USING (
      SELECT id AS merge_key, * FROM ods
      UNION ALL SELECT NULL, o.* FROM ods o JOIN dim ON o.id = dim.id AND is_current WHERE {DIFFERS}
    ) o ON dim.id = o.merge_key AND dim.is_current
    WHEN MATCHED AND {DIFFERS} THEN UPDATE SET until = {NOW}, is_current = false
    WHEN NOT MATCHED THEN INSERT VALUES (nextval('keys'), o.id, o.name, o.town, {NOW}, '9999-12-31', true)
    WHEN NOT MATCHED BY SOURCE AND dim.is_current THEN UPDATE SET until = {NOW}, is_current = false""",
    TYPE_2 | {"open_end": "9999-12-31", "current": {"is_current": True}, "ends": "exclusive"},
)

HASH = "md5(o.name || '|' || coalesce(o.town, '<null>'))"
STYLES["hash_compare"] = Style(
    table("digest TEXT", "last_seen TIMESTAMP"),
    f"""
    UPDATE dim SET until = {NOW} FROM ods o WHERE o.id = dim.id AND until IS NULL AND digest <> {HASH};
    INSERT INTO dim SELECT {NEXT_KEY}, id, name, town, {NOW}, NULL, {HASH}, NULL FROM ods o
    WHERE id NOT IN (SELECT id FROM dim WHERE until IS NULL);
    UPDATE dim SET last_seen = {NOW} WHERE until IS NULL AND id IN (SELECT id FROM ods)""",
    TYPE_2 | {"ends": "exclusive", "deleted": "never", "ignore": "last_seen"},
)

MARKED = TYPE_2 | {"ends": "exclusive", "current": {"latest": "YES"}, "deleted": {"gone": "Yes"}}
OPEN_NEW = f"""
    INSERT INTO dim SELECT {NEXT_KEY}, id, name, town, {NOW}, NULL, 'YES', 'No' FROM ods o
    WHERE id NOT IN (SELECT id FROM dim WHERE latest = 'YES')"""
STYLES["tombstones"] = Style(
    table("latest TEXT", "gone TEXT"),
    f"""
    UPDATE dim SET until = {NOW}, latest = 'NO' WHERE latest = 'YES' AND CASE gone
      WHEN 'Yes' THEN id IN (SELECT id FROM ods) ELSE NOT EXISTS (SELECT 1 FROM ods o WHERE {SAME}) END;
    INSERT INTO dim SELECT {NEXT_KEY}, id, name, town, {NOW}, NULL, 'YES', 'Yes' FROM dim o
    WHERE until = {NOW} AND id NOT IN (SELECT id FROM ods);
    {OPEN_NEW}""",
    MARKED,
)
STYLES["blank_tombstones"] = replace(
    STYLES["tombstones"],
    job=STYLES["tombstones"].job.replace(
        f"name, town, {NOW}, NULL, 'YES', 'Yes'", f"NULL, NULL, {NOW}, NULL, 'YES', 'Yes'"
    ),
)
CLOSE_CHANGED = (
    f"UPDATE dim SET until = {NOW}, latest = 'NO' FROM ods o WHERE o.id = dim.id AND latest = 'YES' AND {DIFFERS}"
)
STYLES["flag_only"] = Style(
    table("latest CHAR(3)", "gone CHAR(3)"),
    f"""
    UPDATE dim SET gone = CASE WHEN id IN (SELECT id FROM ods) THEN 'No' ELSE 'Yes' END WHERE latest = 'YES';
    {CLOSE_CHANGED}; {OPEN_NEW}""",
    MARKED,
)
STYLES["flag_and_close"] = Style(
    table("latest TEXT", "gone TEXT"),
    f"""
    UPDATE dim SET gone = 'Yes', latest = 'NO', until = {NOW} WHERE latest = 'YES' AND id NOT IN (SELECT id FROM ods);
    {CLOSE_CHANGED}; {OPEN_NEW}""",
    MARKED,
)
STYLES["reopens_a_deleted_row"] = replace(
    STYLES["flag_and_close"],
    job=f"""
    UPDATE dim SET gone = 'No', latest = 'YES', until = NULL WHERE gone = 'Yes' AND id IN (SELECT id FROM ods);
    {STYLES["flag_and_close"].job}""",
)

# As dbt's snapshots do: a version starts when its row changed, and only a deletion reads the clock.
STYLES["snapshot"] = Style(
    table().replace("sk BIGINT", "sk TEXT"),
    """
    UPDATE dim SET until = o.updated_at FROM ods o WHERE o.id = dim.id AND until IS NULL AND o.updated_at > since;
    UPDATE dim SET until = now() AT TIME ZONE 'UTC' WHERE until IS NULL AND id NOT IN (SELECT id FROM ods);
    INSERT INTO dim SELECT md5(concat(id, '|', updated_at)), id, name, town, updated_at, NULL FROM ods
    WHERE id NOT IN (SELECT id FROM dim WHERE until IS NULL)""",
    TYPE_2 | {"ends": "exclusive", "changed_at": "updated_at"},
)
STYLES["watermark"] = Style(
    table() + "; CREATE TABLE mark AS SELECT TIMESTAMP '1900-01-01' AS seen",
    f"""
    CREATE TEMP TABLE delta AS SELECT * FROM ods WHERE updated_at > (SELECT seen FROM mark);
    UPDATE dim SET until = o.updated_at FROM delta o WHERE o.id = dim.id AND until IS NULL AND {DIFFERS};
    INSERT INTO dim SELECT {NEXT_KEY}, id, name, town, updated_at, NULL FROM delta o
    WHERE id NOT IN (SELECT id FROM dim WHERE until IS NULL);
    UPDATE mark SET seen = greatest(seen, (SELECT max(updated_at) FROM delta));
    DROP TABLE delta""",
    TYPE_2 | {"ends": "exclusive", "changed_at": "updated_at", "deleted": "never"},
)
STYLES["temporary_tables"] = replace(
    PLAIN, job="CREATE TEMP TABLE delta AS SELECT * FROM ods;" + PLAIN.job.replace("FROM ods o", "FROM delta o")
)
STYLES["tuned"] = replace(
    PLAIN, job=f"SET TimeZone = 'UTC'; SET memory_limit = '4GB'; PRAGMA threads = 4; {PLAIN.job}", kinds=("duckdb",)
)
STYLES["rebuilt_and_swapped"] = replace(
    PLAIN,
    job=f"""
    CREATE TABLE fresh AS
    SELECT sk, id, name, town, since,
      CASE WHEN until IS NULL AND NOT EXISTS (SELECT 1 FROM ods o WHERE {SAME}) THEN {NOW} ELSE until END AS until
    FROM dim UNION ALL SELECT {NEXT_KEY}, id, name, town, {NOW}, NULL FROM ods o
    WHERE NOT EXISTS (SELECT 1 FROM dim WHERE until IS NULL AND {SAME});
    DROP TABLE dim;
    ALTER TABLE fresh RENAME TO dim""",
)
STYLES["unknown_row_and_filtered_extract"] = replace(
    changed(
        PLAIN,
        table={"table": "dim", "where": "sk <> -1"},
        **{"from": {"table": "ods", "where": "town <> 'Rye' OR town IS NULL"}},
    ),
    dim=PLAIN.dim + "; INSERT INTO dim VALUES (-1, -1, 'Unknown', NULL, NULL, '1900-01-01')",
    job=PLAIN.job.replace("FROM ods o", "FROM (SELECT * FROM ods WHERE town IS DISTINCT FROM 'Rye') o"),
)
STYLES["latest_batch"] = replace(
    changed(PLAIN, **{"from": {"table": "ods", "where": "batch = (SELECT max(batch) FROM ods)"}}),
    ods="""CREATE TABLE ods (batch INT, id INT, name TEXT NOT NULL, town TEXT, PRIMARY KEY (batch, id));
        INSERT INTO ods VALUES (1, 1, 'Ada', 'Ely'), (1, 2, 'Bo', NULL), (1, 3, 'Cy', 'Rye')""",
    edit="INSERT INTO ods VALUES (2, 1, 'Ada', 'Hay'), (2, 2, 'Bo', NULL)",
    job=PLAIN.job.replace("FROM ods o", "FROM (SELECT * FROM ods WHERE batch = (SELECT max(batch) FROM ods)) o"),
)
STYLES["renamed_columns"] = replace(
    changed(PLAIN, map={"Ref": "id", "Home Town": "town"}),
    ods=ODS.replace("(id", '("Ref"').replace("town", '"Home Town"'),
    edit="""UPDATE ods SET "Home Town" = 'Hay' WHERE "Ref" = 1""",
    job=PLAIN.job.replace("FROM ods o", "FROM ods o (id, name, town)"),
)
STYLES["composite_key"] = Style(
    table("shop TEXT"),
    f"""
    UPDATE dim SET until = {NOW} WHERE until IS NULL
      AND NOT EXISTS (SELECT 1 FROM ods o WHERE o.shop = dim.shop AND {SAME});
    INSERT INTO dim SELECT {NEXT_KEY}, id, name, town, {NOW}, NULL, shop FROM ods o
    WHERE NOT EXISTS (SELECT 1 FROM dim WHERE until IS NULL AND dim.id = o.id AND dim.shop = o.shop)""",
    TYPE_2 | {"key": ["shop", "id"], "ends": "exclusive"},
    ods="""CREATE TABLE ods (shop TEXT, id INT, name TEXT NOT NULL, town TEXT, PRIMARY KEY (shop, id));
        INSERT INTO ods VALUES ('east', 1, 'Ada', 'Ely'), ('west', 1, 'Bo', NULL), ('east', 2, 'Cy', 'Rye')""",
    edit="UPDATE ods SET town = 'Hay' WHERE shop = 'east' AND id = 1",
)

STYLES["upsert"] = Style(
    table("PRIMARY KEY (id)", time=None),
    f"""
    INSERT INTO dim SELECT {NEXT_KEY}, id, name, town FROM ods o
    ON CONFLICT (id) DO UPDATE SET name = excluded.name, town = excluded.town""",
    TYPE_1 | {"deleted": "never"},
)
STYLES["overwrite_and_mark"] = Style(
    table("gone BOOLEAN", "touched TIMESTAMP", time=None),
    f"""
    UPDATE dim SET name = o.name, town = o.town, gone = false, touched = {NOW} FROM ods o
    WHERE o.id = dim.id AND (gone OR {DIFFERS});
    INSERT INTO dim SELECT {NEXT_KEY}, id, name, town, false, {NOW} FROM ods o WHERE id NOT IN (SELECT id FROM dim);
    UPDATE dim SET gone = true, touched = {NOW} WHERE NOT gone AND id NOT IN (SELECT id FROM ods)""",
    TYPE_1 | {"deleted": {"gone": True}},
)
STYLES["full_reload"] = Style(
    table(time=None), "TRUNCATE dim; INSERT INTO dim SELECT id * 10, id, name, town FROM ods", TYPE_1
)
