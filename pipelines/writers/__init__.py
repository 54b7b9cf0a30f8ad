"""Figures, tables and reports. They read records, and run nothing."""
