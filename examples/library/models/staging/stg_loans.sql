select id as loan_id, upper(trim(card)) as card, due as due_on, returned as returned_on
from {{ source('desk', 'loans') }}
