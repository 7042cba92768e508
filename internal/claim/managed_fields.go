package claim

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Disown returns the entries with spec.replicas taken from each owner that drops picks. An entry that this empties goes.
func Disown(before []metav1.ManagedFieldsEntry, drops func(Owner) bool) ([]metav1.ManagedFieldsEntry, error) {
	var after []metav1.ManagedFieldsEntry
	for _, entry := range before {
		holds, err := owns(entry, "f:spec", "f:replicas")
		if err != nil {
			return nil, err
		}
		if holds && drops(OwnerOf(entry)) {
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

// Own returns the entries with spec.replicas added to the owner's, which is made if need be.
func Own(before []metav1.ManagedFieldsEntry, owner Owner, apiVersion string) ([]metav1.ManagedFieldsEntry, error) {
	after := slices.Clone(before)
	i := slices.IndexFunc(after, func(e metav1.ManagedFieldsEntry) bool { return OwnerOf(e) == owner })
	if i < 0 {
		i, after = len(after), append(after, metav1.ManagedFieldsEntry{
			Manager: owner.Manager, Operation: owner.Operation, Subresource: owner.Subresource, APIVersion: apiVersion, FieldsType: "FieldsV1",
		})
	}
	fields := []byte("{}")
	if after[i].FieldsV1 != nil {
		fields = after[i].FieldsV1.GetRawBytes()
	}
	fields, err := with(fields, "f:spec", "f:replicas", "{}")
	after[i].FieldsV1 = metav1.NewFieldsV1(string(fields))
	return after, err
}

// OwnerOf names an entry.
func OwnerOf(entry metav1.ManagedFieldsEntry) Owner {
	return Owner{Manager: entry.Manager, Operation: entry.Operation, Subresource: entry.Subresource}
}
