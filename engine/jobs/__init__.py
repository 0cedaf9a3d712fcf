"""The durable queue for outside effects. `runner` is the only module that imports DBOS."""
