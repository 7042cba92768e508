# The plugin has synced it.
synced:
  plugin: true
want: keeps
adopt: unchanged
