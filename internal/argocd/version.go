package argocd

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// Version is a version of Argo CD. The zero value is unknown, and behaves as the newest.
type Version struct{ number *version.Version }

// ParseVersion reads a version such as v3.2.11. Empty text is the zero value.
func ParseVersion(text string) (Version, error) {
	if text == "" {
		return Version{}, nil
	}
	number, err := version.ParseGeneric(text)
	if err != nil {
		return Version{}, fmt.Errorf("%q is not a version; write one such as 3.2.11", text)
	}
	return Version{number}, nil
}

// Known reports whether a version was given.
func (v Version) Known() bool { return v.number != nil }

func (v Version) atLeast(text string) bool {
	return v.number == nil || v.number.AtLeast(version.MustParseGeneric(text))
}

// ReadsLiveOptions reports whether Replace=true and Force=true count on the live object too.
func (v Version) ReadsLiveOptions() bool { return v.atLeast("3.3.0") }

// Migration is what Argo CD does, before a server-side apply, to an object that kubectl apply has written.
type Migration int

// The migrations.
const (
	NoMigration Migration = iota
	// MigrateByApply applies the manifest client-side first, which deletes a field that last-applied has.
	MigrateByApply
	// MigrateManagedFields only moves kubectl's entry of managedFields to Argo CD's.
	MigrateManagedFields
)

// Migration returns this version's.
func (v Version) Migration() Migration {
	switch {
	case v.atLeast("3.3.2"):
		return MigrateManagedFields
	case v.atLeast("3.1.0"):
		return MigrateByApply
	}
	return NoMigration
}
