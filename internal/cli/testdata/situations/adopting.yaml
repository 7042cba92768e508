# The Application names the plugin, and has not synced through it yet.
change:
  plugin: true
want: keeps
audit: [stale-claim]
adopt: unchanged
