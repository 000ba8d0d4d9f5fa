name: library
profile: library

vars:
  fine_per_day: 0.20
  largest_fine: 5

models:
  library:
    marts:
      +materialized: table
      +tags: [finance]
