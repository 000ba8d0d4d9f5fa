dialect: postgres
sources:
  dwh: ${DWH_URL:-duckdb::memory:}
