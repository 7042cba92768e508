.PHONY: bench-webhook

# The suite also upgrades a release with Helm 4, which applies server-side.
export HELM4_PROGRAM := $(HELM4)/bin/helm
e2e-tools: $(HELM4)/installed

bench-webhook: e2e-tools ## Time writes with and without the webhook, beside 10,000 autoscalers
	$(call e2e,-run '^$$' -bench Webhook -benchtime 20x)
