"""Settings, planning and running: the one engine behind pytest, `check`, `audit` and the commands."""
