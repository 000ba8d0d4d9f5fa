# This file lets the dbt project have *.vt.yaml tests too. dbt's own tests run without it.
