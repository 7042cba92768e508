// Package fieldset looks a field up in an entry of managedFields, without decoding the entry.
package fieldset

import (
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Has reports whether the entry owns the field at path, such as "spec", "replicas", or something below it.
func Has(entry metav1.ManagedFieldsEntry, path ...string) bool {
	if entry.FieldsV1 == nil {
		return false
	}
	keys := make([]string, len(path))
	for i, name := range path {
		keys[i] = gjson.Escape("f:" + name)
	}
	return gjson.GetBytes(entry.FieldsV1.GetRawBytes(), strings.Join(keys, ".")).Exists()
}
