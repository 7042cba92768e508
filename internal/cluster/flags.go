// Package cluster connects to an API server as kubectl does, and finds the resource that serves a kind.
//
// It stays clear of client-go's typed clients and its discovery package, which register every built-in type at
// start-up: that is time for each render, and memory for the hook's pod.
package cluster

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/pflag"
	"k8s.io/client-go/dynamic"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // For auth-provider: oidc in a kubeconfig.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/hpa-handover/hpa-handover/internal/version"
)

// Flags are kubectl's flags for choosing a cluster, a user and a namespace.
type Flags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

// Bind adds the flags to a command.
func (f *Flags) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "Path to the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	// Kubernetes has dropped basic authentication.
	names.AuthOverrideFlags.Username.LongName, names.AuthOverrideFlags.Password.LongName = "", ""
	// kubectl would wait for ever.
	names.Timeout.Default = "30s"
	clientcmd.BindOverrideFlags(&f.overrides, flags, names)
}

// Client talks to one API server.
type Client struct {
	// REST takes absolute paths, such as those of [Resource.Path], and speaks JSON.
	REST rest.Interface
	// Namespace is that of the flag, of the context, or of the pod that the program runs in.
	Namespace string
	// Host is the API server's address, for messages.
	Host string
}

// Connect reads the flags, then the kubeconfig, then a pod's own account. It sends no request.
func (f *Flags) Connect() (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	rules.MigrationRules = nil
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; set KUBECONFIG or pass --kubeconfig (in a pod, mount its account's token)")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return New(config, namespace)
}

// New returns a client for config.
func New(config *rest.Config, namespace string) (*Client, error) {
	config = dynamic.ConfigFor(config)
	// client-go's default of five requests a second would take minutes over a large app. Callers bound their
	// concurrency, and the API server's own fairness answers 429.
	config.QPS = -1
	config.UserAgent = "hpa-handover/" + version.String()
	config.WarningHandler = rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return retryUnavailable{next} })
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	return &Client{REST: client, Namespace: namespace, Host: config.Host}, nil
}
