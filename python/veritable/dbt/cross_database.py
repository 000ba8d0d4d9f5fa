"""dbt's cross-database macros. Each gives SQL that has the value and the type of the adapter's own."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from typing import Any, NoReturn

from veritable.dbt.warehouse import Renderer
from veritable.errors import Refusal

_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_PER_LARGER_UNIT = {"hour": ("day", 24), "minute": ("hour", 60), "second": ("minute", 60)}
# The macros below were checked against these adapters' own.
_KNOWN = ("duckdb", "postgres", "snowflake", "bigquery", "spark", "athena", "trino", "fabric")


class CrossDatabase:
    """Each public method is the macro of its name. It calls others through `dbt`, where a project may replace them."""

    def __init__(self, rendering: Renderer) -> None:
        self._rendering = rendering
        self._adapter = rendering.adapter
        self._is = rendering.adapter.is_a
        self._dbt = rendering.namespace("dbt")

    def _for(self, **by_adapter: str) -> str:
        """The SQL for the adapter or its parent, or else the `default`."""
        if not self._is(*_KNOWN):
            self._refuse()
        return by_adapter[next((name for name in self._adapter.lineage if name in by_adapter), "default")]

    def _refuse(self, what: str = "this macro") -> NoReturn:
        raise Refusal(
            f"Veritable does not know what {what} gives on {self._adapter.type}",
            hint=f"define it in the project as `{self._adapter.type}__NAME`, or override it in the test",
        )

    def type_string(self) -> str:
        return self._adapter.translate_type("string") if not self._is("bigquery") else "string"

    def type_timestamp(self) -> str:
        return self._adapter.translate_type("timestamp")

    def type_float(self) -> str:
        return "DOUBLE" if self._is("athena") else self._adapter.translate_type("float")

    def type_numeric(self) -> str:
        return self._adapter.numeric_type("numeric", 38 if self._is("athena") else 28, 6)

    def type_bigint(self) -> str:
        return "bigint"

    def type_int(self) -> str:
        return self._adapter.translate_type("integer")

    def type_boolean(self) -> str:
        return self._adapter.translate_type("boolean")

    def cast(self, field: Any, type: str) -> str:
        return f"cast({field} as {type})"

    def safe_cast(self, field: Any, type: str) -> str:
        if self._is("snowflake") and type.upper() != "VARIANT":
            return f"try_cast({repr(str(field)) if isinstance(field, int | float) else field} as {type})"
        name = self._for(default="cast", bigquery="safe_cast", athena="try_cast", trino="try_cast", fabric="try_cast")
        return f"{name}({field} as {type})"

    def cast_bool_to_text(self, field: str) -> str:
        return self._for(
            default=f"cast({field} as {self.type_string()})",
            redshift=f"cast(case when {field} is true then 'true' when {field} is false then 'false' end as text)",
            fabric=f"case {field} when 1 then 'true' when 0 then 'false' end",
        )

    def concat(self, fields: Sequence[Any]) -> str:
        texts = [str(field) for field in fields]
        if self._is("spark") or (self._is("fabric") and len(texts) > 1):
            return f"concat({', '.join(texts)})"
        return self._for(default=" || ".join(texts))

    def hash(self, field: str) -> str:
        text = f"cast({field} as {self.type_string()})"
        of_bytes = f"lower(to_hex(md5(to_utf8({text}))))"
        return self._for(
            default=f"md5({text})",
            bigquery=f"to_hex(md5({text}))",
            athena=of_bytes,
            trino=of_bytes,
            fabric=f"lower(convert(varchar(50), hashbytes('md5', coalesce({text}, '')), 2))",
        )

    def length(self, expression: str) -> str:
        return f"{self._for(default='length', redshift='len', fabric='len')}({expression})"

    def position(self, substring_text: str, string_text: str) -> str:
        return self._for(
            default=f"position({substring_text} in {string_text})",
            bigquery=f"strpos({string_text}, {substring_text})",
            fabric=f"charindex({substring_text}, {string_text})",
        )

    def replace(self, field: str, old_chars: str, new_chars: str) -> str:
        return f"replace({field}, {old_chars}, {new_chars})"

    def right(self, string_text: str, length_expression: Any) -> str:
        plain = f"right({string_text}, {length_expression})"
        if not self._is("snowflake", "bigquery", "athena", "trino"):
            return plain
        end = plain if self._is("snowflake") else f"substr({string_text}, -({length_expression}))"
        return f"case when {length_expression} = 0 then '' else {end} end"

    def split_part(self, string_text: str, delimiter_text: str, part_number: int) -> str:
        both = f"{string_text}, {delimiter_text}"
        if self._is("duckdb"):
            return f"string_split({both})[{part_number}]"
        if self._is("fabric"):
            self._refuse("`dbt.split_part`")
        place = str(part_number)
        if not self._is("snowflake", "athena") and part_number < 0:
            # The adapters count the parts by the characters that their delimiters take.
            place = f"(length({string_text}) - length(replace({both}, '')) + 2 + {part_number})"
        return self._for(
            default=f"split_part({both}, {place})",
            bigquery=f"split({both})[safe_ordinal({place})]",
            spark=f"split({string_text}, concat('\\\\Q', {delimiter_text}, '\\\\E'))[{place} - 1]",
        )

    def string_literal(self, value: Any) -> str:
        return f"'''{value}'''" if self._is("bigquery") else f"'{value}'"

    def escape_single_quotes(self, expression: str) -> str:
        return str(expression).replace("'", "\\'" if self._is("snowflake", "bigquery", "spark") else "''")

    def equals(self, expr1: str, expr2: str) -> str:
        if not self._rendering.project["flags"].get("enable_truthy_nulls_equals_macro"):
            return f"({expr1} = {expr2})"
        return f"({expr1} is not distinct from {expr2})"

    def except_(self) -> str:
        return "except distinct" if self._is("bigquery") else "except"

    def intersect(self) -> str:
        return "intersect distinct" if self._is("bigquery") else "intersect"

    def any_value(self, expression: str) -> str:
        name = self._for(
            default="any_value",
            postgres="min",
            fabric="min",
            trino="min",
            duckdb="first",
            spark="first",
            athena="arbitrary",
        )
        return f"{name}({expression})"

    def bool_or(self, expression: str) -> str:
        if self._is("fabric"):
            self._refuse("`dbt.bool_or`")
        name = self._for(default="bool_or", snowflake="boolor_agg", bigquery="logical_or", spark="max")
        return f"{name}({expression})"

    def listagg(
        self, measure: str, delimiter_text: str = "','", order_by_clause: str | None = None, limit_num: Any = None
    ) -> str:
        order = order_by_clause or ""
        within = f" within group ({order})" if order else ""
        items = f"collect_list({measure})" if self._is("spark") else f"array_agg({measure} {order})"
        if self._is("spark", "athena", "trino"):
            return f"array_join({f'slice({items}, 1, {limit_num})' if limit_num else items}, {delimiter_text})"
        if not limit_num:
            inside = f"string_agg({measure}, {delimiter_text} {order})"
            after = f"listagg({measure}, {delimiter_text}){within}"
            return self._for(
                default=inside,
                snowflake=after,
                redshift=after,
                fabric=f"string_agg({measure}, {delimiter_text}){within}",
            )
        if self._is("redshift", "fabric"):
            self._refuse("`dbt.listagg` with a limit")
        return self._for(
            default=f"array_to_string(({items})[1:{limit_num}], {delimiter_text})",
            duckdb=f"list_aggr(({items})[1:{limit_num}], 'string_agg', {delimiter_text})",
            snowflake=f"array_to_string(array_slice(array_agg({measure}){within}, 0, {limit_num}), {delimiter_text})",
            bigquery=f"string_agg({measure}, {delimiter_text} {order} limit {limit_num})",
        )

    def array_construct(self, inputs: Sequence[Any] = (), data_type: str | None = None) -> str:
        items, element = ", ".join(map(str, inputs)), data_type or self.type_int()
        typed = f"array[{items}]" if items else f"cast(array[] as array({element}))"
        return self._for(
            default=f"array[{items}]" if items else f"cast(array[] as {element}[])",
            snowflake=f"array_construct({items})",
            bigquery=f"[{items}]" if items else f"array<{element}>[]",
            redshift=f"array({items})",
            spark=f"array({items})",
            athena=typed,
            trino=typed,
        )

    def array_concat(self, array_1: str, array_2: str) -> str:
        name = self._for(
            default="array_cat",
            bigquery="array_concat",
            redshift="array_concat",
            spark="concat",
            athena="concat",
            trino="concat",
        )
        return f"{name}({array_1}, {array_2})"

    def array_append(self, array: str, new_element: Any) -> str:
        if self._is("bigquery", "redshift", "spark", "athena", "trino"):
            return self.array_concat(array, self.array_construct([new_element]))
        return f"array_append({array}, {new_element})"

    def current_timestamp(self) -> str:
        return self._for(
            default="now()",
            snowflake="convert_timezone('UTC', current_timestamp())",
            bigquery="current_timestamp()",
            spark="current_timestamp()",
            redshift="getdate()",
            athena="cast(now() as timestamp)",
            fabric="cast(sysdatetime() as datetime2(6))",
        )

    def current_timestamp_backcompat(self) -> str:
        return self._for(
            default="cast(current_timestamp as timestamp)", bigquery="current_timestamp", redshift="getdate()"
        )

    def current_timestamp_in_utc_backcompat(self) -> str:
        in_utc = "cast(now() at time zone 'utc' as timestamp)"
        return self._for(
            default=self.current_timestamp_backcompat(),
            duckdb=in_utc,
            postgres=in_utc,
            redshift="getdate()",
            snowflake="cast(convert_timezone('UTC', cast(current_timestamp as timestamp)) as timestamp)",
        )

    def date(self, year: int, month: int, day: int) -> str:
        return f"cast('{datetime.date(int(year), int(month), int(day))}' as date)"

    def date_trunc(self, datepart: str, date: str) -> str:
        return self._for(
            default=f"date_trunc('{datepart}', {date})",
            bigquery=f"timestamp_trunc(cast({date} as timestamp), {datepart})",
            fabric=f"cast(dateadd({datepart}, datediff({datepart}, 0, {date}), 0) as date)",
        )

    def dateadd(self, datepart: str, interval: Any, from_date_or_timestamp: str) -> str:
        start, unit = from_date_or_timestamp, datepart.lower()
        step = {"quarter": "3 month", "week": "7 day"}.get(unit, f"1 {unit}")
        by_name = f"date_add('{datepart}', {interval}, {start})"
        plain = f"dateadd({datepart}, {interval}, {start})"
        return self._for(
            default=plain,
            redshift=plain,
            duckdb=f"({start} + cast({interval} as bigint) * interval {step})",
            # As the adapter's, this has no brackets around it.
            postgres=f"{start} + (interval '1 {datepart}' * ({interval}))",
            bigquery=f"datetime_add(cast({start} as datetime), interval {interval} {datepart})",
            databricks=f"timestampadd({datepart}, {interval}, {start})",
            spark=f"timestampadd({datepart}, cast({interval} as int), date_trunc('second', {start}))",
            athena=by_name,
            trino=by_name,
            fabric=f"dateadd({datepart}, {interval}, cast({start} as datetime2(6)))",
        )

    def datediff(self, first_date: str, second_date: str, datepart: str) -> str:
        first, second = f"cast({first_date} as timestamp)", f"cast({second_date} as timestamp)"
        if self._is("snowflake", "redshift", "fabric"):
            return f"datediff({datepart}, {first_date}, {second_date})"
        if self._is("databricks"):
            return f"timestampdiff({datepart}, date_trunc('{datepart}', {first}), date_trunc('{datepart}', {second}))"
        if self._is("bigquery"):
            return f"datetime_diff(cast({second_date} as datetime), cast({first_date} as datetime), {datepart})"
        if self._is("duckdb") and datepart != "week":
            return f"date_diff('{datepart}', {first_date}::timestamp, {second_date}::timestamp)"
        return self._boundaries(first, second, datepart)

    def _boundaries(self, first: str, second: str, unit: str) -> str:
        """How many starts of the unit come after `first`, up to `second`."""

        def gained(part: str) -> str:
            form = "date_part('{}', {})" if self._is("postgres") else "extract({} from {})"
            return f"({form.format(part, second)} - {form.format(part, first)})"

        def days(earlier: str, later: str) -> str:
            earlier, later = f"cast({earlier} as date)", f"cast({later} as date)"
            by_name = f"date_diff('day', {earlier}, {later})"
            return self._for(default=by_name, postgres=f"({later} - {earlier})", spark=f"datediff({later}, {earlier})")

        if unit in _MONTHS:
            return gained("year") if unit == "year" else f"({gained('year')} * {12 // _MONTHS[unit]} + {gained(unit)})"
        if unit == "day":
            return days(first, second)
        if unit == "week":
            # Weeks start on Sunday, but for the adapters whose days are numbered from Monday.
            shift = "" if self._is("athena", "trino") else " + interval '1' day"
            between = days(f"date_trunc('week', {first}{shift})", f"date_trunc('week', {second}{shift})")
            return f"({between} {self._for(default='/', duckdb='//', spark='div')} 7)"
        if unit not in _PER_LARGER_UNIT or (self._is("spark") and unit != "second"):
            self._refuse(f"`dbt.datediff` by {unit}")
        larger, count = _PER_LARGER_UNIT[unit]
        if self._is("spark"):
            return f"(unix_timestamp({second}) - unix_timestamp({first}))"
        if unit == "second":
            first, second = f"date_trunc('second', {first})", f"date_trunc('second', {second})"
        return f"({self._boundaries(first, second, larger)} * {count} + {gained(unit)})"

    def last_day(self, date: str, datepart: str) -> str:
        start = self._dbt["date_trunc"](datepart, date)
        unit, count = ("month", 3) if datepart == "quarter" else (datepart, 1)
        return f"cast({self._dbt['dateadd']('day', -1, self._dbt['dateadd'](unit, count, start))} as date)"

    def generate_series(self, upper_bound: int) -> str:
        if self._is("duckdb"):
            return f"select generate_series as generated_number from generate_series(1, {upper_bound})"
        if upper_bound <= 0:
            raise Refusal("the upper bound of a series must be positive")
        # `power` gives the numbers the type that they have in dbt.
        bits = range(max(int(upper_bound) - 1, 1).bit_length())
        number = " + ".join(f"bit_{bit}.n * power(2, {bit})" for bit in bits)
        tables = " cross join ".join(f"(select 0 as n union all select 1) as bit_{bit}" for bit in bits)
        numbers = f"select {number} + 1 as generated_number from {tables}"
        return f"select * from ({numbers}) as numbers where generated_number <= {upper_bound} order by generated_number"

    def get_intervals_between(self, start_date: str, end_date: str, datepart: str) -> Any:
        rows = self._rendering.warehouse.run_query(f"select {self._dbt['datediff'](start_date, end_date, datepart)}")
        return rows[0][0] if rows else 1

    def date_spine(self, datepart: str, start_date: str, end_date: str) -> str:
        numbers = self._dbt["generate_series"](self._dbt["get_intervals_between"](start_date, end_date, datepart))
        moment = self._dbt["dateadd"](datepart, "row_number() over (order by generated_number) - 1", start_date)
        periods = f"select ({moment}) as date_{datepart} from ({numbers}) as numbers"
        return f"select * from ({periods}) as periods where date_{datepart} <= {end_date}"
