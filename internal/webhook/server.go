package webhook

import (
	"context"
	"crypto/tls"
	"os"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/hpa-handover/hpa-handover/internal/webhook/budget"
	"github.com/hpa-handover/hpa-handover/internal/webhook/live"
	"github.com/hpa-handover/hpa-handover/internal/webhook/reach"
	"github.com/hpa-handover/hpa-handover/internal/webhook/trust"
)

// addServer has every replica serve reviews, and be ready once the API server trusts it and can reach it.
func addServer(mgr manager.Manager, s settings, cluster *live.Cluster, h *handler) error {
	o := s.options
	host, port, err := o.hostPort()
	if err != nil {
		return err
	}
	keeper, err := trust.New(mgr.GetConfig(), s.configuration, trust.Options{Namespace: o.Namespace, Name: name, CertDir: o.CertDir})
	if err != nil {
		return err
	}
	prober, err := reach.New(mgr.GetConfig(), s.configuration, o.Namespace, os.Getenv(reach.PodVariable))
	if err != nil {
		return err
	}
	server := webhook.NewServer(webhook.Options{Host: host, Port: port, TLSOpts: []func(*tls.Config){keeper.Configure, budget.Configure}})
	server.Register(Path, budget.Limit(h))
	server.Register(reach.Path, prober)

	// The port stays closed until the autoscalers and the off switch are known.
	serve := func(ctx context.Context) error {
		var starting sync.WaitGroup
		for _, start := range []func(context.Context){cluster.Start, s.configuration.Start, keeper.Start} {
			starting.Go(func() { start(ctx) })
		}
		starting.Wait()
		if ctx.Err() != nil {
			return nil //nolint:nilerr // A signal during start-up is a clean exit.
		}
		go prober.Run(ctx)
		return server.Start(ctx)
	}
	if err := mgr.Add(everyReplica(serve)); err != nil {
		return err
	}
	for name, check := range map[string]healthz.Checker{"serving": server.StartedChecker(), "trusted": keeper.Ready, "reachable": prober.Ready} {
		if err := mgr.AddReadyzCheck(name, check); err != nil {
			return err
		}
	}
	return mgr.AddHealthzCheck("ping", healthz.Ping)
}

// everyReplica runs whether or not the replica leads.
type everyReplica func(context.Context) error

func (run everyReplica) Start(ctx context.Context) error { return run(ctx) }
func (everyReplica) NeedLeaderElection() bool            { return false }
