# The webhook knows Flux, which forces its conflicts.
live: {appliedBy: kustomize-controller, serverSide: true}
guard: webhook
want: keeps
adopt: adopted
