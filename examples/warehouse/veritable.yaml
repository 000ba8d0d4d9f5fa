dialect: postgres
sources:
  dwh: ${DWH_URL}
