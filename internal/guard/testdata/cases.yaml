# One table for every guard. guard_test.go holds the Go rules to it. e2e/guard_table_test.go plays it on a real API
# server: with no guard, under each admission policy, under the webhook, and under the webhook beside each policy.
#
# before   are the writes that make the live object, with no guard.
# write    is the one that is tested. Its writers are listed in the e2e test.
# facts    is that write as a guard.Write, with its Scaling and its record's ask beside the other fields. With no guard,
#          the count that is stored is facts.asked.
# keep and webhook are the counts that those guards store, where that is not facts.asked. history_test.go has what
# follows the write. While the webhook is down, the backstop refuses each fall that the webhook would have prevented,
# but for those with passesBackstop, where nothing on the object shows an autoscaler.

anchors:
  - &git2 {by: argo, replicas: 2}
  - &hpa8 {by: hpa, replicas: 8}
  - &adopted {by: argo, scaledBy: HorizontalPodAutoscaler/web}
  - &falls {live: 8, asked: 1, defaulted: true, handedOver: true, initial: 4}

cases:
  # With our label.
  - name: the claim in last-applied is dropped
    before: [*git2, *hpa8]
    write: *adopted
    facts: {<<: *falls, givesUp: true}
    keep: 8
    refuses: true
    webhook: 8
  - name: the server-side claim is dropped
    before: [{by: argo-server-side, replicas: 8}]
    write: {<<: *adopted, by: argo-server-side}
    facts: {<<: *falls, givesUp: true}
    keep: 8
    refuses: true
    webhook: 8
  - name: Replace
    before: [*git2, *hpa8]
    write: {<<: *adopted, by: argo-replace}
    facts: *falls
    keep: 8
    refuses: true
    webhook: 8
  - name: Replace under impersonation
    before: [*git2, *hpa8]
    write: {<<: *adopted, by: argo-replace-impersonating}
    facts: *falls
    keep: 8
    refuses: true
    webhook: 8
  - name: Replace by another program
    before: [*git2, *hpa8]
    write: {<<: *adopted, by: other-replace}
    notDeployer: true
    facts: {live: 8, asked: 1}
  - name: Argo CD borrows kubectl's field manager
    before: [*git2, *hpa8]
    write: {<<: *adopted, by: argo-as-kubectl}
    facts: {<<: *falls, givesUp: true}
    keep: 8
    refuses: true
    webhook: 8
  - name: a StatefulSet's claim is dropped
    kind: StatefulSet
    before: [*git2, {by: hpa, replicas: 3}]
    write: *adopted
    facts: {<<: *falls, live: 3, givesUp: true}
    keep: 3
    refuses: true
    webhook: 3
  - name: a Rollout loses its count
    kind: Rollout
    before: [*git2, *hpa8]
    write: *adopted
    facts: {<<: *falls, givesUp: true}
    keep: 8
    refuses: true
    webhook: 8
  - name: a Rollout is replaced under impersonation
    kind: Rollout
    before: [*git2, *hpa8]
    write: {<<: *adopted, by: argo-replace-impersonating}
    facts: {<<: *falls, givesUp: true}
    keep: 8
    refuses: true
    webhook: 8
  - name: a Rollout's 1 is no default
    kind: Rollout
    before: [*git2, *hpa8]
    write: {<<: *adopted, replicas: 1}
    facts: {<<: *falls, defaulted: false, setter: autoscaler}
    webhook: 8
  - name: a new workload
    write: *adopted
    facts: {creates: true, asked: 1, defaulted: true, handedOver: true, initial: 4}
    keep: 4
    webhook: 4
  - name: a new workload whose autoscaler reports more
    autoscaler: HorizontalPodAutoscaler
    write: *adopted
    facts: {creates: true, asked: 1, defaulted: true, handedOver: true, initial: 4, autoscaled: true, reported: 8}
    keep: 4
    webhook: 8
  - name: Git's zero ends
    before: [{by: argo, replicas: 0}]
    write: *adopted
    facts: {live: 0, asked: 1, defaulted: true, givesUp: true, handedOver: true, initial: 4, zeroEnds: true}
    keep: 4
    webhook: 4
  - name: a zero that nobody claims ends
    before: [*adopted, {by: rollouts, replicas: 0}]
    write: *adopted
    facts: {live: 0, asked: 0, handedOver: true, initial: 4, zeroEnds: true}
    keep: 4
    webhook: 4
  - name: the hook's patch ends no zero
    before: [*adopted, {by: rollouts, replicas: 0}]
    write: {by: hook}
    notDeployer: true
    facts: {live: 0, asked: 0}
  - name: a person's zero stays
    before: [*git2, {by: kubectl-scale, replicas: 0}]
    write: *adopted
    facts: {live: 0, asked: 1, defaulted: true, givesUp: true, handedOver: true, initial: 4}
    keep: 0
    webhook: 0
  - name: a person patches it to 1
    before: [*adopted, *hpa8]
    write: {by: kubectl-patch, replicas: 1}
    notDeployer: true
    facts: {live: 8, asked: 1}
  - name: the app leaves, and has no autoscaler
    before: [*adopted, {by: kubectl-scale, replicas: 8}]
    write: {by: argo, replicas: 1}
    facts: {live: 8, asked: 1, defaulted: true, explicit: true}

  # Without our label, only the webhook acts.
  - &lowers
    name: Argo CD lowers an autoscaled count
    autoscaler: HorizontalPodAutoscaler
    before: [*git2, *hpa8]
    write: *git2
    facts: &scaled {live: 8, asked: 2, autoscaled: true, setter: autoscaler, lastAsked: "2"}
    webhook: 8
  - {<<: *lowers, name: it lowers it server-side, write: {by: argo-server-side, replicas: 2}}
  - {<<: *lowers, name: it lowers it by Replace under impersonation, write: {by: argo-replace-impersonating, replicas: 2}}
  - {<<: *lowers, name: kubectl apply lowers it, write: {by: kubectl-apply, replicas: 2}}
  - {<<: *lowers, name: a StatefulSet is lowered, kind: StatefulSet}
  - {<<: *lowers, name: a ReplicaSet is lowered, kind: ReplicaSet}
  - {<<: *lowers, name: a ReplicationController is lowered, kind: ReplicationController}
  - {<<: *lowers, name: a Rollout is lowered, kind: Rollout}
  - {<<: *lowers, name: mode is enabled, autoscaler: "", write: {<<: *git2, annotations: {hpa-handover/mode: enabled}}}
  - {<<: *lowers, name: the app leaves under its autoscaler, before: [*adopted, *hpa8]}
  - &exempt
    <<: *lowers
    name: mode is disabled
    write: {<<: *git2, annotations: {hpa-handover/mode: disabled}}
    facts: {<<: *scaled, exempt: true}
    webhook: null
  - {<<: *exempt, name: it is an Argo CD hook, write: {<<: *git2, annotations: {argocd.argoproj.io/hook: Sync}}}
  - {<<: *exempt, name: it is a Helm hook, write: {<<: *git2, annotations: {helm.sh/hook: pre-upgrade}}}
  - {<<: *exempt, name: a controller owns it, write: {<<: *git2, controlled: true}}
  - {<<: *lowers, name: Argo CD's UI lowers it, write: {by: argo-ui, replicas: 2}, notDeployer: true, webhook: null}
  - {<<: *lowers, name: its UI lowers it in core mode, write: {by: argo-core-ui, replicas: 2}, notDeployer: true, webhook: null}
  - {<<: *lowers, name: a hotfix raises it, write: {by: argo, replicas: 12}, facts: {<<: *scaled, asked: 12}, webhook: null}
  - {<<: *lowers, name: Git parks it, write: {by: argo, replicas: 0}, facts: {<<: *scaled, asked: 0}, webhook: null}
  - {<<: *lowers, name: its autoscaler has just gone, autoscaler: "", facts: {<<: *scaled, autoscaled: false}}
  - &byPerson
    name: a person scaled it, and nothing else does
    before: [*git2, {by: kubectl-scale, replicas: 8}]
    write: *git2
    facts: {live: 8, asked: 2, setter: bystander, lastAsked: "2"}
  - {<<: *byPerson, name: a person scaled it with k9s, before: [*git2, {by: k9s, replicas: 8}]}
  - name: a scaler with no object set it
    before: [*git2, {by: cluster-proportional-autoscaler, replicas: 8}]
    write: *git2
    facts: {live: 8, asked: 2, setter: scaler, lastAsked: "2"}
    webhook: 8
  - &belowGit
    name: the HPA went below Git's count
    autoscaler: HorizontalPodAutoscaler
    before: [{by: argo, replicas: 5}, {by: hpa, replicas: 3}]
    write: {by: argo, replicas: 5}
    facts: {live: 3, asked: 5, autoscaled: true, setter: autoscaler, lastAsked: "5"}
    webhook: 3
  - <<: *belowGit
    name: Git's count changes while the HPA is below it
    write: {by: argo, replicas: 4}
    facts: {live: 3, asked: 4, autoscaled: true, setter: autoscaler, lastAsked: "5"}
    webhook: null
  - <<: *lowers
    name: Git says 0 under KEDA
    autoscaler: ScaledObject
    write: {by: argo, replicas: 0}
    facts: {<<: *scaled, asked: 0, leavesZero: true}
    passesBackstop: true
  - &idle
    name: KEDA idles
    autoscaler: ScaledObject
    before: [*git2, {by: keda, replicas: 0}]
    write: *git2
    facts: &idling {live: 0, asked: 2, autoscaled: true, leavesZero: true, lastAsked: "2"}
    webhook: 0
  - {<<: *idle, name: KEDA idles and the field is dropped, write: {by: argo}, facts: {<<: *idling, asked: 1, defaulted: true, givesUp: true}}
  - {<<: *idle, name: a hotfix wakes it, write: {by: argo, replicas: 3}, facts: {<<: *idling, asked: 3}, webhook: null}
  - {<<: *idle, name: an HPA would never end that zero, autoscaler: HorizontalPodAutoscaler, facts: {<<: *idling, leavesZero: false}, webhook: null}
  - &givesUp
    name: the field is dropped before the HPA exists
    before: [{by: argo, replicas: 5}]
    write: {by: argo}
    facts: {live: 5, asked: 1, defaulted: true, givesUp: true}
    webhook: 5
  - {<<: *givesUp, name: it is dropped server-side, before: [{by: argo-server-side, replicas: 5}], write: {by: argo-server-side}}
  - {<<: *givesUp, name: it is dropped from a Rollout, kind: Rollout}
  - &asksForOne {<<: *givesUp, name: Git asks for 1, write: {by: argo, replicas: 1}, facts: {live: 5, asked: 1, defaulted: true, explicit: true}, webhook: null}
  - {<<: *asksForOne, name: Git asks for 1 server-side, write: {by: argo-server-side, replicas: 1}}
  - {<<: *givesUp, name: Replace may have dropped the field, write: {by: argo-replace, replicas: 1}, facts: {live: 5, asked: 1, defaulted: true}, passesBackstop: true}
  - &recreated
    name: it is created under a live HPA
    autoscaler: HorizontalPodAutoscaler
    write: {by: argo-replace, replicas: 2}
    facts: {creates: true, asked: 2, autoscaled: true, reported: 8}
    webhook: 8
  - {<<: *recreated, name: it is created parked, write: {by: argo, replicas: 0}, facts: {creates: true, asked: 0, autoscaled: true, reported: 8}, webhook: null}
  - name: a Rollout takes over from a Deployment
    kind: Rollout
    write: *git2
    facts: {creates: true, asked: 2, referenced: 8}
    webhook: 8

# Whose zero ends: the cases of internal/claim/zero_test.go, which the keep guard repeats in CEL. Argo CD releases each
# under every value of hpa-handover/at-zero, client-side and server-side.
zeros:
  - {name: Git client-side, before: [{by: argo, replicas: 0}], endsUnder: [paused, external, start]}
  - {name: Git server-side, before: [{by: argo-server-side, replicas: 0}], endsUnder: [paused, external, start]}
  - {name: Git through Replace, before: [{by: argo-replace, replicas: 0}], endsUnder: [paused, external, start]}
  - {name: Flux, before: [{by: flux, replicas: 0}], endsUnder: [paused, external, start]}
  - {name: a pipeline's server-side apply, before: [{by: pipeline, replicas: 0}], endsUnder: [paused, external, start]}
  - {name: KEDA held by the webhook, before: [*git2, {by: webhook, replicas: 0}], endsUnder: [start]}
  - {name: Argo Rollouts, before: [*git2, {by: rollouts, replicas: 0}], endsUnder: [paused, external, start]}
  - {name: Flagger, before: [*git2, {by: flagger, replicas: 0}, {by: argo, replicas: 0}]}
  - {name: no trace, before: [*git2, {by: flagger, replicas: 0}, {by: forget-owners}]}
  - {name: a person held by the keep guard, before: [*adopted, &held {by: argo-patch, replicas: 0}]}
  - {name: KEDA held by the keep guard, before: [&underKEDA {by: argo, scaledBy: ScaledObject/web}, *held], endsUnder: [external, start]}

  # These writers own their zero only because they patch the workload itself.
  - {name: KEDA not yet adopted, before: [*git2, &keda0 {by: keda-patch, replicas: 0}], endsUnder: [start]}
  - {name: KEDA copied by Respect, before: [*git2, *keda0, {by: argo, replicas: 0}], endsUnder: [start]}
  - {name: KEDA in this source, before: [*underKEDA, *keda0], endsUnder: [external, start]}
  - {name: KEDA in another source, before: [&external {by: argo, scaledBy: external}, *keda0], endsUnder: [start]}
  - {name: an HPA, before: [*adopted, {by: hpa-patch, replicas: 0}], endsUnder: [paused, start]}
  - {name: a person under KEDA, before: [*underKEDA, {by: kubectl-patch, replicas: 0}]}

  # KEDA, the HPA and kubectl scale write /scale. A Scale omits a count of 0, so the API server takes the field from
  # its owners and gives it to nobody. A guard has only our annotations left to go by.
  - {name: /scale before adoption, before: [*git2, &scaled0 {by: keda, replicas: 0}]}
  - {name: /scale copied by Respect, before: [*git2, *scaled0, {by: argo, replicas: 0}]}
  - {name: /scale under KEDA in this source, before: [*underKEDA, *scaled0], endsUnder: [external, start]}
  - {name: /scale under KEDA in another source, before: [*external, *scaled0]}
  - {name: /scale under an HPA, before: [*adopted, {by: hpa, replicas: 0}]}
  - {name: kubectl scale under KEDA, before: [*underKEDA, {by: kubectl-scale, replicas: 0}], endsUnder: [external, start]}
