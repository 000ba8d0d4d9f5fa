{{ config(materialized='incremental', unique_key='loan_id') }}

with late as (
    select loan_id, card, returned_on, {{ days_late('due_on', 'returned_on') }} as days
    from {{ ref('stg_loans') }}
    where returned_on > due_on
    {% if is_incremental() %}
      and returned_on >= (select max(returned_on) from {{ this }})
    {% endif %}
)

select loan_id, card, returned_on, least(days * {{ var('fine_per_day') }}, {{ var('largest_fine') }}) as fine
from late
