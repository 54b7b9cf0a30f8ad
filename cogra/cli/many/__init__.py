"""The commands for many series: those with --id, or with dates across the columns."""
