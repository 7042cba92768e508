package rig

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"flag"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

var (
	realAutoscalers = flag.Bool("autoscalers", false, "run Argo Rollouts, KEDA and a metrics API too")
	kedaAlone       = flag.Bool("keda", false, "run KEDA too, but neither Argo Rollouts nor a metrics API for CPU")
)

func realKEDA() bool { return *realAutoscalers || *kedaAlone }

// hpaPeriod is short, so that tests wait less. KEDA alone runs beside hundreds of HPAs, and has Kubernetes' default.
func hpaPeriod() time.Duration {
	if *kedaAlone {
		return 15 * time.Second
	}
	return 3 * time.Second
}

// Ports on the private loopback. The defaults of Rollouts and KEDA are taken by Argo CD, or by each other.
const (
	loadPort        = 7080
	metricsPort     = 7443
	kedaAdapterPort = 7444
	kedaGRPCAddress = "127.0.0.1:7666"
)

// Autoscalers are the real Argo Rollouts controller, real KEDA, and the metrics that drive them and the HPA.
type Autoscalers struct {
	// RolloutsVersion and KEDAVersion are such as v1.10.1. The first is empty under the flag -keda.
	RolloutsVersion, KEDAVersion string

	metrics   *metricsServer
	pods      *readyPods
	workloads workloadCache
}

// An ExternalName Service lets the API server reach a process that is in no pod.
const aggregatedAPI = `
apiVersion: v1
kind: Service
metadata: {name: %[1]s, namespace: kube-system}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.%[2]s}
spec:
  group: %[2]s
  version: v1beta1
  service: {name: %[1]s, namespace: kube-system, port: %[3]d}
  insecureSkipTLSVerify: true
  groupPriorityMinimum: 100
  versionPriority: 100
`

// aggregationFlags writes the one certificate with which the API server, the metrics API and KEDA's two programs
// know each other, and returns the API server's flags for it.
func (c *Cluster) aggregationFlags() ([]string, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	// client-go's helpers make no certificate that a client may use.
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "aggregation"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certPEM, err := cert.EncodeCertificates(&x509.Certificate{Raw: der})
	if err != nil {
		return nil, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return nil, err
	}
	return []string{
		"--proxy-client-cert-file=" + c.file("aggregation/tls.crt"), "--proxy-client-key-file=" + c.file("aggregation/tls.key"),
		"--requestheader-client-ca-file=" + c.file("aggregation/ca.crt"), "--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group", "--requestheader-extra-headers-prefix=X-Remote-Extra-",
	}, WriteFiles(c.file("aggregation"), map[string]string{"ca.crt": string(certPEM), "tls.crt": string(certPEM), "tls.key": string(keyPEM)})
}

func (c *Cluster) startAutoscalers() (err error) {
	if !realKEDA() {
		return nil
	}
	a := &Autoscalers{}
	if *realAutoscalers {
		a.RolloutsVersion, err = c.installCRDs("rollouts-controller", "--kustomize")
		if err != nil {
			return err
		}
	}
	a.KEDAVersion, err = c.installCRDs("keda", "--filename")
	if err != nil {
		return err
	}
	a.pods, err = watchReadyPods(c.Node.pods)
	if err != nil {
		return err
	}
	a.workloads = cacheWorkloads(c.Dynamic)
	a.metrics, err = c.serveMetrics()
	if err != nil {
		return err
	}
	if err := c.startControllers(); err != nil {
		return err
	}
	if *realAutoscalers {
		if err := c.aggregate("metrics", "metrics.k8s.io", metricsPort); err != nil {
			return err
		}
	}
	c.Autoscalers = a
	return c.aggregate("keda", "external.metrics.k8s.io", kedaAdapterPort)
}

// aggregate has the API server pass an API group on to a port, and waits until it does.
func (c *Cluster) aggregate(service, group string, port int) error {
	if _, err := c.Try(fmt.Sprintf(aggregatedAPI, service, group, port), "kubectl", "apply", "-f", "-"); err != nil {
		return err
	}
	return await(group, func(ctx context.Context) error {
		return c.Kube.Discovery().RESTClient().Get().AbsPath("/apis", group, "v1beta1").Do(ctx).Error()
	})
}

// installCRDs replaces the stand-ins with the CRDs that lie beside a program, and returns the program's version.
func (c *Cluster) installCRDs(program, kubectlFlag string) (version string, err error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("%w; run the suite with make, which builds it", err)
	}
	dir := filepath.Dir(path)
	if _, err := c.Try("", "kubectl", "apply", "--server-side", "--force-conflicts", kubectlFlag, filepath.Join(dir, "crds")); err != nil {
		return "", err
	}
	_, version, _ = strings.Cut(filepath.Base(dir), "-")
	_, err = c.Try("", "kubectl", "wait", "--for=condition=Established", "--timeout="+timeout.String(), "crd", "--all")
	return version, err
}

// startControllers runs each under the name that it has in its image, because that becomes its field manager.
func (c *Cluster) startControllers() error {
	env := []string{"KUBECONFIG=" + c.Kubeconfig, "WATCH_NAMESPACE=", "POD_NAMESPACE=default", "KEDA_CLUSTER_OBJECT_NAMESPACE=default"}
	certificates := c.file("aggregation")
	programs := map[string][]string{
		"rollouts-controller": {"--leader-elect=false", "--metricsPort=7090", "--healthzPort=7091", "--qps=500", "--burst=500", "--loglevel=warn"},
		"keda": {
			"--cert-dir=" + certificates, "--metrics-service-bind-address=" + kedaGRPCAddress,
			"--metrics-bind-address=0", "--health-probe-bind-address=0", "--kube-api-qps=500", "--kube-api-burst=500",
		},
		"keda-adapter": {
			"--cert-dir=" + certificates, "--metrics-service-address=" + kedaGRPCAddress,
			"--tls-cert-file=" + filepath.Join(certificates, "tls.crt"), "--tls-private-key-file=" + filepath.Join(certificates, "tls.key"),
			"--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", kedaAdapterPort), "--port=7092",
			"--authentication-kubeconfig=" + c.Kubeconfig, "--authorization-kubeconfig=" + c.Kubeconfig, "--lister-kubeconfig=" + c.Kubeconfig,
		},
	}
	if !*realAutoscalers {
		delete(programs, "rollouts-controller")
	}
	for program, args := range programs {
		if err := c.serve(program, env, program, args...); err != nil {
			return err
		}
	}
	return nil
}
