cores: all
# A job's key is in its path, so a result is stale only if it is absent.
rerun-triggers: [mtime]
# Results appear by rename, so one that exists is complete, even after a kill.
ignore-incomplete: true
drop-metadata: true
# transferlab takes a lock of its own, which cannot outlive its process.
nolock: true
force-use-threads: true
scheduler: greedy
quiet: [reason, host]
