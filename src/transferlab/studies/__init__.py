"""The kinds of study: their options, their jobs and their protocols."""
