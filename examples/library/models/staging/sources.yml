sources:
  - name: desk
    tables:
      - name: loans
        columns:
          - {name: id, data_type: integer}
          - {name: card, data_type: varchar}
          - {name: due, data_type: date}
          - {name: returned, data_type: date}
