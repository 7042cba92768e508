# The webhook keeps the count when the field goes.
change:
  deployment: {spec: {replicas: null}}
guard: webhook
want: keeps
adopt: adopted
