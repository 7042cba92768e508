package live

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	unreadableKinds = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "hpa_handover_kind_unreadable",
		Help: "1 for a kind of autoscaler or workload that the cluster serves, and that the webhook cannot list or watch.",
	}, []string{"kind"})

	droppedObjects = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "hpa_handover_cache_dropped_total",
		Help: "Objects that a full cache left out. They are always those of the namespace that has the most.",
	}, []string{"cache"})
)
