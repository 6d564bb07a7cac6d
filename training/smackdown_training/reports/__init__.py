"""Figures as people read them: tables in the terminal, pictures and CSV files."""
