# The webhook keeps the count, with no app changed.
guard: webhook
want: keeps
adopt: adopted
