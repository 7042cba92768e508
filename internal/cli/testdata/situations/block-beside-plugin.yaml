# Argo CD refuses the source.
synced:
  plugin: true
change:
  app:
    spec:
      source: {directory: {recurse: true}}
want: unknown
adopt: refused
blind:
  audit: It renders nothing.
