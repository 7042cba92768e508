package claim

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Disown returns the entries with spec.replicas taken from each owner that drops picks. An entry that this empties goes.
func Disown(before []metav1.ManagedFieldsEntry, drops func(Owner) bool) ([]metav1.ManagedFieldsEntry, error) {
	var after []metav1.ManagedFieldsEntry
	for _, entry := range before {
		if ownsCount(entry) && drops(OwnerOf(entry)) {
			// An empty "f:spec" is pruned, as it would own spec itself.
			fields, err := without(entry.FieldsV1.GetRawBytes(), "f:spec", "f:replicas", true)
			if err != nil {
				return nil, err
			}
			if string(fields) == "{}\n" {
				continue
			}
			entry.FieldsV1 = metav1.NewFieldsV1(string(fields))
		}
		after = append(after, entry)
	}
	return after, nil
}

// Own returns the entries with spec.replicas added to the owner's, which is made if need be. A new entry of the
// operation Update needs a time: above ten of them, the API server merges the oldest into "ancient-changes".
// https://github.com/kubernetes/apimachinery/blob/v0.34.2/pkg/util/managedfields/internal/capmanagers.go
func Own(before []metav1.ManagedFieldsEntry, owner Owner, apiVersion string, now *metav1.Time) ([]metav1.ManagedFieldsEntry, error) {
	after := slices.Clone(before)
	i := slices.IndexFunc(after, func(e metav1.ManagedFieldsEntry) bool { return OwnerOf(e) == owner })
	if i < 0 {
		i = len(after)
		after = append(after, owner.entry(apiVersion, now))
	}
	fields := []byte("{}")
	if after[i].FieldsV1 != nil {
		fields = after[i].FieldsV1.GetRawBytes()
	}
	fields, err := with(fields, "f:spec", "f:replicas", "{}")
	after[i].FieldsV1 = metav1.NewFieldsV1(string(fields))
	return after, err
}

func (o Owner) entry(apiVersion string, now *metav1.Time) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{
		Manager: o.Manager, Operation: o.Operation, Subresource: o.Subresource,
		APIVersion: apiVersion, Time: now, FieldsType: "FieldsV1",
	}
}

// OwnerOf names an entry.
func OwnerOf(entry metav1.ManagedFieldsEntry) Owner {
	return Owner{Manager: entry.Manager, Operation: entry.Operation, Subresource: entry.Subresource}
}
