# Git's count applies again.
synced:
  plugin: true
change:
  plugin: false
want: falls 2
check: [leaves-plugin]
plan: [leaves-plugin]
audit: [count-unknown]
adopt: adopted
blind:
  audit: {says: unknown, why: It does not read Git.}
