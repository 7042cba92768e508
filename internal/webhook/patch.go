package webhook

import (
	"reflect"
	"strings"

	"gomodules.xyz/jsonpatch/v2"

	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/guard"
)

var recordPath = "/metadata/annotations/" + strings.ReplaceAll(claim.RecordAnnotation, "/", "~1")

// patch takes the object that was written to a decision and its marks. It is empty if the object has them already.
func patch(written *guard.Object, d guard.Decision, marks claim.Marks) []jsonpatch.Operation {
	var operations []jsonpatch.Operation
	if d.Reason != "" {
		operations = append(operations, jsonpatch.NewOperation("add", "/spec/replicas", d.Count))
	}
	switch before := written.Marks(); {
	case marks.Annotation == before.Annotation:
	case marks.Annotation == "":
		operations = append(operations, jsonpatch.NewOperation("remove", recordPath, nil))
	case len(written.Annotations) == 0:
		operations = append(operations, jsonpatch.NewOperation("add", "/metadata/annotations", map[string]string{claim.RecordAnnotation: marks.Annotation}))
	default:
		operations = append(operations, jsonpatch.NewOperation("add", recordPath, marks.Annotation))
	}
	if len(marks.ManagedFields) > 0 && !reflect.DeepEqual(marks.ManagedFields, written.ManagedFields) {
		operations = append(operations, jsonpatch.NewOperation("add", "/metadata/managedFields", marks.ManagedFields))
	}
	return operations
}
