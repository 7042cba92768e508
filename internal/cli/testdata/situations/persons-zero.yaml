# A sync does not end a person's zero.
synced:
  plugin: true
live: {replicas: 0, scaler: kubectl}
want: keeps
audit: [stays-at-zero]
adopt: unchanged
