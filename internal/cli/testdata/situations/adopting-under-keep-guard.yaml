# The keep guard stands in for the hook.
change:
  plugin: true
  app:
    spec:
      source: {plugin: {parameters: [{name: hook, string: "false"}]}}
guard: keep
want: keeps
adopt: unchanged
