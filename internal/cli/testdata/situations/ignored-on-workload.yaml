# One annotation silences every command.
synced:
  deployment: {metadata: {annotations: {hpa-handover/ignore: replicas-set}}}
want: falls 2
adopt: adopted
