.PHONY: bench-check

BENCH ?= Check|Growth|Base

bench-check: $(HELM) ## Measure check against rendering alone, at ten times the size, and with --base (BENCH=regexp picks some)
	PATH="$(dir $(HELM)):$$PATH" go test ./internal/check -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 30m
