// Package webhook serves [guard.Webhook] as a mutating admission webhook, beside the reconciler that finishes its work.
//
// It never denies a write. What it cannot read, it lets through unchanged, to the backstop.
package webhook

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	typedregistrationv1 "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/hpa-handover/hpa-handover/internal/webhook/configuration"
	"github.com/hpa-handover/hpa-handover/internal/webhook/live"
	"github.com/hpa-handover/hpa-handover/internal/webhook/reconciler"
	"github.com/hpa-handover/hpa-handover/transform"
)

// The names that deploy/guard/webhook uses.
const (
	// Path is where reviews are served.
	Path = "/mutate"
	// name is that of the program, its Service and its Secret.
	name = "hpa-handover-webhook"
)

// Events and the reconciler's requests can wait, and a burst of them would slow the releases that caused it.
const (
	eventsPerSecond   = 10
	requestsPerSecond = 50
)

// Run serves until ctx ends.
func Run(ctx context.Context, config *rest.Config, o Options) error {
	mgr, err := newManager(config, o)
	if err != nil {
		return err
	}
	s := settings{options: o}
	if s.configuration, err = configuration.Watch(config, o.Configuration); err != nil {
		return err
	}
	cluster, err := live.New(config)
	if err != nil {
		return err
	}
	h, err := assemble(ctx, mgr, s, cluster)
	if err != nil {
		return err
	}
	if err := addServer(mgr, s, cluster, h); err != nil {
		return err
	}
	registration, err := typedregistrationv1.NewForConfig(config)
	if err != nil {
		return err
	}
	publish := func(ctx context.Context) error { return s.publish(ctx, registration.MutatingWebhookConfigurations()) }
	if err := mgr.Add(manager.RunnableFunc(publish)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newManager(config *rest.Config, o Options) (manager.Manager, error) {
	return manager.New(config, manager.Options{
		Metrics:                       metricsserver.Options{BindAddress: o.MetricsListen},
		HealthProbeBindAddress:        o.HealthListen,
		LeaderElection:                true,
		LeaderElectionNamespace:       o.Namespace,
		LeaderElectionID:              o.Configuration,
		LeaderElectionReleaseOnCancel: true,
		// A leader that cannot renew exits, and it serves reviews too. So it tries for longer than is usual.
		LeaseDuration: new(40 * time.Second),
		RenewDeadline: new(30 * time.Second),
	})
}

// assemble joins the handler, the reporter and the reconciler to the watches.
func assemble(ctx context.Context, mgr manager.Manager, s settings, cluster *live.Cluster) (*handler, error) {
	core, err := typedcorev1.NewForConfig(limited(mgr.GetConfig(), eventsPerSecond))
	if err != nil {
		return nil, err
	}
	client, err := dynamic.NewForConfig(limited(mgr.GetConfig(), requestsPerSecond))
	if err != nil {
		return nil, err
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: core.Events("")})
	events := broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: name})

	reporter := newReporter(s.options.Mode, events, metrics.Registry)
	settler := &reconciler.Reconciler{Client: client, Autoscalers: cluster, Scope: s.scope, Events: events, Grace: s.options.Grace}
	workloads := live.WatchWorkloads(cluster, readFacts, func(workload transform.Ref, before, after *live.Version[facts]) {
		reporter.stored(workload, before, after)
		if after != nil && (before == nil || before.Facts.marks != after.Facts.marks) {
			settler.Consider(workload, after.Facts.attention)
		}
	})
	settler.Workloads = attentions{workloads}
	cluster.OnGone(settler.AutoscalerGone)
	s.configuration.OnChange(settler.Sweep)
	h := &handler{scope: s.reviewScope, cluster: cluster, grace: s.options.Grace, reporter: reporter, reapplied: settler.Reapplied}
	return h, settler.AddTo(mgr, metrics.Registry)
}

func limited(config *rest.Config, perSecond int) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = float32(perSecond), perSecond
	return config
}
