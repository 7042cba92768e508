# Git sets the count, and nothing protects the live one.
want: falls 2
check: [replicas-set]
plan: [replicas-set]
audit: [replicas-set]
adopt: adopted
