# One annotation silences every command.
synced:
  autoscaler: {metadata: {annotations: {hpa-handover/ignore: replicas-set}}}
want: falls 2
adopt: adopted
