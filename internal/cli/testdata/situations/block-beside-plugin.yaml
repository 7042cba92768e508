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
  plan: {says: unlisted, why: The app does not render.}
  check: {says: unlisted, why: The app does not render.}
  adopt: {says: unlisted, why: It refuses the app.}
  audit: {says: keeps, why: It renders nothing.}
