"""From params.yaml to jobs, and from finished jobs to reports/."""
