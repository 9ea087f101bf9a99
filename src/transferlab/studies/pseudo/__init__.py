"""Studies that regularise an image classifier with pseudo-tasks."""
