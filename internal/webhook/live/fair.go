package live

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// fairMap holds a limited number of values. When it is full, the namespace that has the most loses one, so a tenant
// can crowd out only its own objects. The caller locks it.
type fairMap[K comparable, V any] struct {
	name        string
	limit, size int
	namespaces  map[string]*share[K, V]

	dropped prometheus.Counter
	warning rate.Sometimes
}

type share[K comparable, V any] struct {
	values map[K]V
	// peak is the most values since the map was made. A Go map never gives memory back.
	peak int
}

func newFairMap[K comparable, V any](name string, limit int) *fairMap[K, V] {
	return &fairMap[K, V]{
		name:       name,
		limit:      limit,
		namespaces: map[string]*share[K, V]{},
		dropped:    droppedObjects.WithLabelValues(name),
		warning:    rate.Sometimes{Interval: time.Minute},
	}
}

func (m *fairMap[K, V]) get(namespace string, key K) (value V, found bool) {
	if s := m.namespaces[namespace]; s != nil {
		value, found = s.values[key]
	}
	return value, found
}

// put returns the value that it dropped to stay within the limit, which may be the new one.
func (m *fairMap[K, V]) put(namespace string, key K, value V) (dropped V, full bool) {
	s := m.namespaces[namespace]
	if s == nil {
		s = &share[K, V]{values: map[K]V{}}
		m.namespaces[namespace] = s
	}
	m.size -= len(s.values)
	s.values[key] = value
	m.size += len(s.values)
	s.peak = max(s.peak, len(s.values))
	if m.size <= m.limit {
		return dropped, false
	}

	largest := m.largest(namespace)
	if largest != namespace {
		for key, value = range m.namespaces[largest].values {
			break
		}
	}
	m.delete(largest, key)
	m.dropped.Inc()
	m.warning.Do(func() {
		log.Log.Error(nil, "A cache is full, so it leaves out objects of the namespace that has the most; give that namespace a ResourceQuota",
			"cache", m.name, "limit", m.limit, "namespace", largest)
	})
	return value, true
}

// largest returns the given namespace unless another has more.
func (m *fairMap[K, V]) largest(namespace string) string {
	most := len(m.namespaces[namespace].values)
	if 2*most > m.size {
		return namespace
	}
	for name, s := range m.namespaces {
		if len(s.values) > most {
			namespace, most = name, len(s.values)
		}
	}
	return namespace
}

func (m *fairMap[K, V]) delete(namespace string, key K) {
	s := m.namespaces[namespace]
	if s == nil {
		return
	}
	m.size -= len(s.values)
	delete(s.values, key)
	m.size += len(s.values)
	switch {
	case len(s.values) == 0:
		delete(m.namespaces, namespace)
	case s.peak > 16 && len(s.values) < s.peak/4:
		smaller := make(map[K]V, len(s.values))
		for key, value := range s.values {
			smaller[key] = value
		}
		s.values, s.peak = smaller, len(smaller)
	}
}

// hasRoom leaves a margin, so that a cache at its limit is not listed over and over.
func (m *fairMap[K, V]) hasRoom() bool { return m.size < m.limit-m.limit/10 }

// where returns the values that match.
func (m *fairMap[K, V]) where(match func(V) bool) []V {
	var found []V
	for _, s := range m.namespaces {
		for _, value := range s.values {
			if match(value) {
				found = append(found, value)
			}
		}
	}
	return found
}
