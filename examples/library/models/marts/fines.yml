models:
  - name: fines
    columns:
      - name: loan_id
        data_tests: [unique, not_null]

unit_tests:
  - name: a_fine_grows_by_the_day_up_to_a_limit
    model: fines
    overrides: {macros: {is_incremental: false}}
    given:
      - input: ref('stg_loans')
        rows:
          - {loan_id: 1, due_on: 2025-03-01, returned_on: 2025-03-01}
          - {loan_id: 2, due_on: 2025-03-01, returned_on: 2025-03-04}
          - {loan_id: 3, due_on: 2025-03-01, returned_on: 2025-06-01}
    expect:
      rows:
        - {loan_id: 2, fine: 0.60}
        - {loan_id: 3, fine: 5}

  - name: a_later_run_starts_at_the_last_day_seen
    model: fines
    overrides: {macros: {is_incremental: true}}
    given:
      - input: ref('stg_loans')
        format: csv
        rows: |
          loan_id,due_on,returned_on
          1,2025-03-01,2025-03-02
          2,2025-03-01,2025-03-04
      - input: this
        rows: [{returned_on: 2025-03-04}]
    expect:
      rows: [{loan_id: 2}]
