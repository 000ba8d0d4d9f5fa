"""Jinja as dbt runs it. The C++ side reads the project, and this package renders what it is handed."""
