# The workload is opted out of the plugin.
synced:
  plugin: true
  deployment: {metadata: {annotations: {hpa-handover/mode: disabled}}}
want: falls 2
check: [mode-disabled]
plan: [mode-disabled]
audit: [mode-disabled]
adopt: unchanged
