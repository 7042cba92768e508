# The install, on a real kubelet in a virtual machine. e2e/node describes it.
GUEST := $(CACHE)/guest-$(notdir $(CLUSTER))

.PHONY: e2e-node node-tools

$(GUEST)/disk: hack/test-images.Dockerfile hack/node-disk.sh $(CLUSTER)/installed | base-images
	$(call apt,e2fsprogs)
	$(call test-image,guest,--build-context cluster="$(CLUSTER)/bin")
	$(BUILDAH_ENV) hack/node-disk.sh localhost/hpa-handover-guest "$(@D)"

node-tools: $(ARGOCD)/argocd $(GUEST)/disk local-image
	$(call apt,qemu-system-x86 iproute2)
	$(call test-image,pause)
	$(call test-image,argocd,--build-context argocd-program="$(ARGOCD)")

e2e-node: node-tools ## As root on Debian, install everything on a real kubelet in QEMU and release through it
	cd e2e && $(BUILDAH_ENV) HPA_HANDOVER_E2E_GUEST="$(GUEST)" PATH="$(ARGOCD):$(CLUSTER)/bin:$$PATH" \
		flock --close "$(CACHE)/cluster.lock" go test -count=1 -timeout 60m -v -tags long ./node
