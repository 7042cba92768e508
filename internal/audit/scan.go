package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hpa-handover/hpa-handover/internal/argocd"
	"github.com/hpa-handover/hpa-handover/internal/claim"
	"github.com/hpa-handover/hpa-handover/internal/cluster"
	"github.com/hpa-handover/hpa-handover/internal/finding"
	"github.com/hpa-handover/hpa-handover/internal/predict"
	"github.com/hpa-handover/hpa-handover/transform"
)

// concurrency bounds the pages in memory, as well as the load on the API server.
const concurrency = 4

// Auditor audits one cluster.
type Auditor struct {
	Client *cluster.Client
	// Query selects the workloads.
	Query cluster.Query
	// Hub is the cluster that holds the Applications, if that is another one.
	Hub *cluster.Client
	// ArgoNamespace is where they are. Empty is anywhere.
	ArgoNamespace string
	// Guards are those that the user vouches for. The others are looked for.
	Guards  predict.Guards
	Version argocd.Version
	// ForFix prepares the report for [Fix].
	ForFix bool
	// Progress, if set, is told how many objects have been read. Calls never overlap.
	Progress func(objects int)
}

// scan is one run of an Auditor.
type scan struct {
	Auditor
	apps       applications
	guards     *cluster.Guards
	namespaces func() ([]string, error)

	mutex   sync.Mutex
	report  Report
	objects int
	// refused holds the resources that may not be listed, by namespace. "" is the whole cluster.
	refused map[string][]string
}

// Run reads the cluster, and changes nothing. What cannot be read is listed in the report.
func (a Auditor) Run(ctx context.Context) (Report, error) {
	if _, err := labels.Parse(a.Query.Selector); err != nil {
		return Report{}, fmt.Errorf("the selector is not valid: %w; write one such as team=shop", err)
	}
	if err := a.Client.Ping(ctx); err != nil {
		return Report{}, err
	}
	s := &scan{Auditor: a, report: finding.NewReport[Workload]("audit"), refused: map[string][]string{}}
	s.report.Live = true
	s.namespaces = sync.OnceValues(func() ([]string, error) { return s.listNamespaces(ctx) })

	var reading sync.WaitGroup
	reading.Go(func() { s.readApplications(ctx) })
	reading.Go(func() { s.guards = a.Client.Guards(ctx, a.Guards) })
	autoscalers := s.readAutoscalers(ctx)
	reading.Wait()
	s.readWorkloads(ctx, autoscalers)
	if ctx.Err() != nil {
		return Report{}, context.Cause(ctx)
	}
	for namespace, resources := range s.refused {
		slices.Sort(resources)
		if namespace == "" {
			s.unread("across namespaces you may not list %s; audit one with -n", strings.Join(resources, ", "))
		} else {
			s.unread("namespace %s: you may not list %s", namespace, strings.Join(resources, ", "))
		}
	}
	slices.Sort(s.report.Unread)
	slices.SortFunc(s.report.Workloads, func(a, b Workload) int { return a.Object.Compare(b.Object) })
	s.report.Note(s.guards.Notes()...)
	if s.apps.globalRules != nil {
		s.report.DiffRule = diffRule(s.report.Workloads, *s.apps.globalRules)
	}
	return withRows(s.report, s.report.Workloads), nil
}

func (s *scan) readAutoscalers(ctx context.Context) map[transform.Ref][]cluster.Autoscaler {
	var all []cluster.Autoscaler
	var group sync.WaitGroup
	for _, kind := range transform.AutoscalerKinds() {
		group.Go(func() {
			s.each(ctx, kind.GroupKind, func(resource cluster.Resource, namespace string) error {
				found, err := s.Client.Autoscalers(ctx, kind, resource, cluster.Query{Namespace: namespace, PageSize: s.Query.PageSize})
				s.count(len(found))
				s.locked(func() { all = append(all, found...) })
				return err
			})
		})
	}
	group.Wait()
	return cluster.ByTarget(all)
}

func (s *scan) readWorkloads(ctx context.Context, autoscalers map[transform.Ref][]cluster.Autoscaler) {
	// Of a kind that nothing scales, only those with our label matter. That spares reading every old ReplicaSet.
	selectors := map[schema.GroupKind]string{}
	for _, kind := range transform.WorkloadKinds() {
		selectors[kind.GroupKind] = transform.LabelAutoscaled + "=true"
		if s.Query.Selector != "" {
			selectors[kind.GroupKind] += "," + s.Query.Selector
		}
	}
	for target := range autoscalers {
		if scalable(target) {
			selectors[schema.GroupKind{Group: target.Group, Kind: target.Kind}] = s.Query.Selector
		}
	}
	var group errgroup.Group
	group.SetLimit(concurrency)
	for kind, selector := range selectors {
		visit := func(page []claim.Workload) error {
			for i := range page {
				ref := transform.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: page[i].Namespace, Name: page[i].Name}
				if len(autoscalers[ref]) > 0 || page[i].Labelled() {
					s.add(ctx, ref, &page[i], autoscalers[ref])
				}
			}
			s.count(len(page))
			return nil
		}
		group.Go(func() error {
			s.each(ctx, kind, func(resource cluster.Resource, namespace string) error {
				return cluster.List(ctx, s.Client, resource, cluster.Query{Namespace: namespace, Selector: selector, PageSize: s.Query.PageSize}, visit)
			})
			return nil
		})
	}
	_ = group.Wait() // Errors are in the report.
}

// scalable rules out what a reference may name but no autoscaler can scale, such as a Secret.
func scalable(target transform.Ref) bool {
	if _, known := transform.WorkloadKind(target); known {
		return target == target.Canonical()
	}
	return strings.Contains(target.Group, ".") && len(validation.IsDNS1123Subdomain(target.Group)) == 0
}

func (s *scan) add(ctx context.Context, ref transform.Ref, live *claim.Workload, autoscalers []cluster.Autoscaler) {
	in := predict.Input{Workload: ref, Inferred: true, Live: live, Guards: s.guards.In(ctx, ref.Namespace), Version: s.Version}
	w, err := evaluate(in, autoscalers, s.apps.of(ref, &live.ObjectMeta), s.ForFix)
	if err != nil {
		s.unread("%s: %v", ref, err)
		return
	}
	s.locked(func() { s.report.Workloads = append(s.report.Workloads, w) })
}

// each lists a kind in the query's namespace. For a user who may not list it across the cluster, it tries each
// namespace in turn. A kind that cannot be read is reported, and does not end the audit.
func (s *scan) each(ctx context.Context, kind schema.GroupKind, list func(resource cluster.Resource, namespace string) error) {
	resource, served, err := s.Client.Find(ctx, kind)
	record := func(namespace string, err error) {
		if apierrors.IsForbidden(err) && served {
			s.refuse(namespace, resource)
		} else if err != nil {
			s.unread("%s: %v", strings.TrimSuffix(kind.String()+" in "+namespace, " in "), err)
		}
	}
	if served {
		err = list(resource, s.Query.Namespace)
	}
	if !served || s.Query.Namespace != "" || !apierrors.IsForbidden(err) {
		record(s.Query.Namespace, err)
		return
	}
	namespaces, err := s.namespaces()
	record("", err)
	var group errgroup.Group
	group.SetLimit(concurrency)
	for _, namespace := range namespaces {
		group.Go(func() error { record(namespace, list(resource, namespace)); return nil })
	}
	_ = group.Wait() // Errors are in the report.
}

func (s *scan) listNamespaces(ctx context.Context) ([]string, error) {
	var names []string
	resource := cluster.Resource{GroupVersionResource: schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}}
	err := cluster.List(ctx, s.Client, resource, cluster.Query{PageSize: s.Query.PageSize}, func(page []metav1.PartialObjectMetadata) error {
		for _, namespace := range page {
			names = append(names, namespace.Name)
		}
		return nil
	})
	return names, err
}

func (s *scan) locked(do func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	do()
}

func (s *scan) note(format string, args ...any) {
	s.locked(func() { s.report.Note(fmt.Sprintf(format, args...)) })
}

func (s *scan) unread(format string, args ...any) {
	s.locked(func() { s.report.Unread = append(s.report.Unread, fmt.Sprintf(format, args...)) })
}

func (s *scan) refuse(namespace string, resource cluster.Resource) {
	s.locked(func() { s.refused[namespace] = append(s.refused[namespace], resource.GroupResource().String()) })
}

func (s *scan) count(objects int) {
	s.locked(func() {
		s.objects += objects
		if s.Progress != nil {
			s.Progress(s.objects)
		}
	})
}
