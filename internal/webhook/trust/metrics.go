package trust

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	trusted = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "hpa_handover_certificate_trusted",
		Help: "1 if the configuration's caBundle verifies the certificate that this replica serves.",
	})

	// expiry is a vector so that it is absent until there is a certificate. A 0 would read as one that has expired.
	expiry = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "hpa_handover_certificate_expiry_timestamp_seconds",
		Help: "When the certificate that this replica serves expires.",
	}, nil)
)
