# Git's count applies again.
synced:
  plugin: true
change:
  plugin: false
want: falls 2
check: [leaves-plugin]
plan: [count-falls]
audit: [count-unknown]
adopt: adopted
