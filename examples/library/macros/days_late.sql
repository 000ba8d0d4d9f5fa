{% macro days_late(due, returned) -%}
  greatest(0, {{ dbt.datediff(due, returned, 'day') }})
{%- endmacro %}
