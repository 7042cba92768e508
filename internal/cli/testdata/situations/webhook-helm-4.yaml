# Without --force-conflicts, the upgrade fails on the HPA's claim before the webhook sees it.
live: {appliedBy: helm, serverSide: true}
guard: webhook
want: keeps
audit: [apply-fails]
adopt: adopted
