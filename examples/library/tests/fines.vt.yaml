an_early_return_is_not_late:
  query: select {{ days_late("'2025-03-09'::date", "'2025-03-01'::date") }} as days
  outputs: {query: [{days: 0}]}

from_desk_to_fine:
  model: fines
  chain: true
  inputs:
    desk.loans: [{id: 1, card: " ab1 ", due: 2025-03-01, returned: 2025-03-03}]
  outputs:
    partial: true
    ctes: {late: [{days: 2}]}
    query: [{card: AB1, fine: 0.40}]

a_corrected_return_replaces_its_fine:
  steps:
    - given: {desk.loans: [{id: 1, card: AB1, due: 2025-03-01, returned: 2025-03-03}]}
    - build: stg_loans
    - build: fines
    - given: {desk.loans: [{id: 1, card: AB1, due: 2025-03-01, returned: 2025-03-04}]}
    - build: stg_loans
    - build: fines
    - matches: {of: analytics.fines, partial: true, to: {rows: [{loan_id: 1, fine: 0.60}]}}
