// Package webhook serves [guard.Webhook] as a mutating admission webhook.
//
// It never denies a write. What it cannot read, it lets through unchanged, as if there were no guard.
package webhook

import (
	"context"
	"crypto/tls"
	"os"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/hpa-handover/hpa-handover/internal/webhook/budget"
	"github.com/hpa-handover/hpa-handover/internal/webhook/configuration"
	"github.com/hpa-handover/hpa-handover/internal/webhook/live"
	"github.com/hpa-handover/hpa-handover/internal/webhook/reach"
	"github.com/hpa-handover/hpa-handover/internal/webhook/trust"
)

// The names that deploy/guard/webhook uses.
const (
	// Path is where reviews are served.
	Path = "/mutate"
	// name is that of the program, its Service and its Secret.
	name = "hpa-handover-webhook"
	// configurationName is that of the MutatingWebhookConfiguration.
	configurationName = "hpa-handover"
)

// Run serves until ctx ends.
func Run(ctx context.Context, config *rest.Config, o Options) error {
	host, port, err := o.hostPort()
	if err != nil {
		return err
	}
	mgr, err := manager.New(config, manager.Options{
		Metrics:                metricsserver.Options{BindAddress: o.MetricsListen},
		HealthProbeBindAddress: o.HealthListen,
	})
	if err != nil {
		return err
	}
	cluster, err := live.New(config)
	if err != nil {
		return err
	}
	core, err := typedcorev1.NewForConfig(config)
	if err != nil {
		return err
	}
	events := record.NewBroadcaster(record.WithContext(ctx))
	events.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: core.Events("")})
	reporter := newReporter(o.Mode, events.NewRecorder(scheme.Scheme, corev1.EventSource{Component: name}), metrics.Registry)

	watched, err := configuration.Watch(config, configurationName)
	if err != nil {
		return err
	}
	keeper, err := trust.New(config, watched, trust.Options{Namespace: o.Namespace, Name: name, CertDir: o.CertDir})
	if err != nil {
		return err
	}
	prober, err := reach.New(config, watched, o.Namespace, os.Getenv(reach.PodVariable))
	if err != nil {
		return err
	}

	server := webhook.NewServer(webhook.Options{Host: host, Port: port, TLSOpts: []func(*tls.Config){keeper.Configure, budget.Configure}})
	server.Register(Path, budget.Limit(newHandler(o, cluster, reporter).webhook()))
	server.Register(reach.Path, prober)
	// The port stays closed until the autoscalers are known. An answer from an empty cache would let counts fall
	// even under failurePolicy: Fail.
	serve := func(ctx context.Context) error {
		var starting sync.WaitGroup
		starting.Go(func() { cluster.Start(ctx) })
		starting.Go(func() { keeper.Start(ctx) })
		starting.Wait()
		if ctx.Err() != nil {
			return nil //nolint:nilerr // A signal during start-up is a clean exit.
		}
		go prober.Run(ctx)
		return server.Start(ctx)
	}
	if err := mgr.Add(manager.RunnableFunc(serve)); err != nil {
		return err
	}
	for name, check := range map[string]healthz.Checker{"serving": server.StartedChecker(), "trusted": keeper.Ready, "reachable": prober.Ready} {
		if err := mgr.AddReadyzCheck(name, check); err != nil {
			return err
		}
	}
	if err := mgr.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
