//go:build long

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/hpa-handover/hpa-handover/e2e/rig"
)

// arbitraryUser is one such as OpenShift assigns.
const arbitraryUser = "1000650000:0"

// container is an image that make image-test built. Its commands run on a read-only root, which buildah run cannot do.
type container struct {
	t               *testing.T
	root            string
	User            string
	Env, Entrypoint []string
	// mounts maps a folder in the container to one outside.
	mounts map[string]string
}

func newContainer(t *testing.T, image string) *container {
	t.Helper()
	buildah := func(args ...string) string { return strings.TrimSpace(cluster.Must(t, "", "buildah", args...)) }
	name := buildah("from", "--pull-never", image)
	t.Cleanup(func() { buildah("rm", name) })
	var inspected struct{ OCIv1 struct{ Config container } }
	rig.Check(t, json.Unmarshal([]byte(buildah("inspect", name)), &inspected))
	c := &inspected.OCIv1.Config
	c.t, c.root, c.mounts = t, buildah("mount", name), map[string]string{}
	return c
}

func newProductContainer(t *testing.T) *container {
	t.Helper()
	return newContainer(t, "localhost/hpa-handover:test")
}

// write adds files that belong to root and that everyone can read, as those of a Secret or a ConfigMap do.
func (c *container) write(files map[string]string) { rig.Check(c.t, rig.WriteFiles(c.root, files)) }

// command prepares args to run as the container's process 1.
func (c *container) command(args ...string) *exec.Cmd {
	script := "set -e\n"
	for inside, outside := range c.mounts {
		script += fmt.Sprintf("mkdir -p \"$0%[1]s\"; mount --bind '%[2]s' \"$0%[1]s\"\n", inside, outside)
	}
	script += `mount --rbind "$0" "$0"; mount -o remount,bind,ro "$0"
mount --rbind /dev "$0/dev"; mount -t proc proc "$0/proc"; mount -t tmpfs tmpfs "$0/tmp"
user=$1; shift; exec chroot --userspec="$user" "$0" "$@"`
	cmd := exec.CommandContext(c.t.Context(), "/bin/sh", slices.Concat([]string{"-c", script, c.root, c.User}, args)...)
	cmd.Env, cmd.SysProcAttr = c.Env, &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS}
	return cmd
}

func (c *container) try(args ...string) (string, error) {
	out, err := c.command(args...).CombinedOutput()
	return string(out), err
}

func (c *container) must(args ...string) string {
	c.t.Helper()
	out, err := c.try(args...)
	if err != nil {
		c.t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return out
}

// serve runs args until the test ends, and waits for it to listen.
func (c *container) serve(network, address string, args ...string) *os.Process {
	c.t.Helper()
	var log strings.Builder
	cmd := c.command(args...)
	cmd.Stdout, cmd.Stderr = &log, &log
	rig.Check(c.t, cmd.Start())
	c.t.Cleanup(func() {
		if err := cmd.Wait(); c.t.Failed() {
			c.t.Logf("%v: %v\n%s", args, err, &log)
		}
	})
	rig.Await(c.t, address, func(context.Context) error {
		conn, err := net.Dial(network, address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	return cmd.Process
}

func TestImageContents(t *testing.T) {
	c := newProductContainer(t)
	c.mounts["/examples"] = filepath.Join(cluster.Root, "examples")
	wantText(t, "id", c.must("id"), "uid=999(argocd) gid=999(argocd)")
	wantText(t, "the version", c.must(append(c.Entrypoint, "version")...), "hpa-handover test")
	wantText(t, "the webhook's help", c.must("/usr/local/bin/hpa-handover-webhook", "--help"), "cert-dir")
	wantText(t, "the certificates", c.must("cat", "/etc/ssl/certs/ca-certificates.crt"), "BEGIN CERTIFICATE")
	// A pod that sets only runAsUser gets its group from this entry.
	wantText(t, "passwd", c.must("cat", "/etc/passwd"), "argocd:x:999:999:")
	for _, c.User = range []string{c.User, arbitraryUser} {
		for _, example := range []string{"directory", "kustomize", "helm"} {
			wantText(t, example, c.must(append(c.Entrypoint, "generate", "/examples/"+example)...), "handed over", "image: hpa-handover:test")
		}
	}
}

func TestImageRunsTheHook(t *testing.T) {
	c := newProductContainer(t)
	app, live := scaledApp(t, rig.NoGuard, git2)
	volumes := t.TempDir()
	cluster.Node.Intercept(app.Name, func(pod *rig.Container) corev1.ContainerState {
		if err := pod.WriteVolumes(volumes); err != nil {
			return exitOn(err)
		}
		c.mounts["/run"], c.Env = filepath.Join(volumes, "run"), append(c.Env, pod.Environ()...)
		main := pod.Pod.Spec.Containers[0]
		out, err := c.try(slices.Concat(main.Command, main.Args)...)
		t.Log(out)
		return exitOn(err)
	})
	releases(app, live, adopting(git2))
}

// serveOverSSH serves a repo at ssh://root@127.0.0.1:2222/srv/base.git, and returns what a client needs.
func serveOverSSH(t *testing.T, files map[string]string) (privateKey, knownHost string) {
	t.Helper()
	host := newContainer(t, "localhost/hpa-handover-sshd")
	host.User, host.mounts["/srv"] = "0:0", t.TempDir()
	rig.Check(t, rig.WriteFiles(filepath.Join(host.mounts["/srv"], "base.git"), files))
	host.must("sh", "-ec", `cd /srv/base.git; git init --initial-branch=main; git add .
git -c user.name=e2e -c user.email=e2e@example.com commit --message=Base; ssh-keygen -t ed25519 -N '' -f /srv/key`)
	host.serve("tcp", "127.0.0.1:2222", "/usr/sbin/sshd", "-D", "-e", "-o", "ListenAddress=127.0.0.1:2222", "-o", "AuthorizedKeysFile=/srv/key.pub", "-o", "UsePAM=no")
	return host.must("cat", "/srv/key"), "[127.0.0.1]:2222 " + host.must("cat", "/etc/ssh/ssh_host_ed25519_key.pub")
}

func TestImageFetchesARemoteBaseOverSSH(t *testing.T) {
	key, knownHost := serveOverSSH(t, map[string]string{
		"kustomization.yaml": "configMapGenerator: [{name: from-the-remote-base}]",
	})
	const knownHosts = "app/config/ssh/ssh_known_hosts"
	for name, test := range map[string]struct{ user, without, want string }{
		"as the image's user":                  {user: "999:999"},
		"as an arbitrary user":                 {user: arbitraryUser},
		"control: no ssh client":               {"999:999", "usr/bin/ssh", "ssh: not found"},
		"control: no name for that user":       {arbitraryUser, "etc/nsswitch.conf", "No user exists for uid"},
		"control: Argo CD does not know hosts": {"999:999", knownHosts, "Host key verification failed"},
		"control: no key":                      {"999:999", "ssh/key", "Permission denied"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newProductContainer(t)
			c.User, c.Env = test.user, append(c.Env, "GIT_SSH_COMMAND=ssh -i /ssh/key")
			c.write(map[string]string{
				"ssh/key": key, knownHosts: knownHost,
				"repo/kustomization.yaml": "resources: ['ssh://root@127.0.0.1:2222/srv/base.git?ref=main']",
			})
			if test.without == "" {
				wantText(t, "the output", c.must("hpa-handover", "generate", "/repo"), "name: from-the-remote-base")
				return
			}
			rig.Check(t, os.Remove(filepath.Join(c.root, test.without)))
			out, err := c.try("hpa-handover", "generate", "/repo")
			if err == nil {
				t.Error("the render succeeded")
			}
			wantText(t, "the error", out, test.want)
		})
	}
}

// The image's sidecar takes the socket of the rig's own, so no test may run beside this one.
func TestImageLeavesNoZombies(t *testing.T) {
	var component appsv1.Deployment
	rig.Check(t, yaml.UnmarshalStrict(deployFile(t, "argocd/sidecar.yaml"), &component))
	for name, test := range map[string]struct {
		command []string
		zombies bool
	}{
		"the component's command":       {command: component.Spec.Template.Spec.Containers[1].Command},
		"control: the released command": {[]string{"/var/run/argocd/argocd-cmp-server"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			sidecar := startSidecar(t, test.command)
			app, live := scaledApp(t, rig.NoGuard, git2)
			releases(app, live, adopting(git2))

			// The render is killed while git and ssh wait.
			operation := app.Sync(rig.Release{Plugin: true, Files: map[string]string{
				"kustomization.yaml": fmt.Sprintf("resources: ['ssh://git@%s/team/base.git?ref=main']", silentServer(t)),
			}})
			if operation.Succeeded() || !regexp.MustCompile(`limit of 5s|timeout after 5s`).MatchString(operation.Message) {
				t.Fatalf("want a render that times out, got %v", operation)
			}
			app.Kubectl("", "delete", "--namespace=argocd", "application/"+app.Name)

			// A process is a zombie for a moment under any init, so only one that stays counts.
			before := zombies(t, sidecar)
			time.Sleep(3 * time.Second)
			left := slices.DeleteFunc(zombies(t, sidecar), func(process string) bool { return !slices.Contains(before, process) })
			t.Logf("zombies: %v", left)
			if got := len(left) > 0; got != test.zombies {
				t.Errorf("zombies are left: %t, want %t", got, test.zombies)
			}
		})
	}
}

// startSidecar runs the image as the repo server's plugin, and returns its process 1.
func startSidecar(t *testing.T, command []string) *os.Process {
	t.Helper()
	sockets := filepath.Join(filepath.Dir(cluster.Kubeconfig), "plugins")
	socket := filepath.Join(sockets, "hpa-handover.sock")
	rig.Check(t, os.Chmod(sockets, 0o777))
	rig.Check(t, os.Rename(socket, socket+".rig"))
	t.Cleanup(func() { rig.Check(t, os.Rename(socket+".rig", socket)) })

	c := newProductContainer(t)
	c.Env = append(c.Env, "ARGOCD_EXEC_TIMEOUT=5s", "HPA_HANDOVER_IMAGE="+rig.Image)
	c.mounts["/home/argocd/cmp-server/plugins"], c.mounts["/argocd"] = sockets, cluster.ArgoDir
	rig.Check(t, os.MkdirAll(filepath.Join(c.root, "run", "argocd"), 0o755))
	rig.Check(t, os.Symlink("/argocd/argocd", filepath.Join(c.root, "run", "argocd", "argocd-cmp-server")))
	return c.serve("unix", socket, command...)
}

// silentServer returns an address that accepts requests and never answers.
func silentServer(t *testing.T) net.Addr {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				_, _ = io.Copy(io.Discard, conn)
			}()
		}
	}()
	return listener.Addr()
}

var zombieStat = regexp.MustCompile(`^(\d+ \(.*\)) Z (\d+) `)

// zombies lists the ended children that parent has not collected.
func zombies(t *testing.T, parent *os.Process) (found []string) {
	t.Helper()
	files, err := filepath.Glob("/proc/[0-9]*/stat")
	rig.Check(t, err)
	for _, file := range files {
		// A process may go while the others are read.
		stat, _ := os.ReadFile(file)
		if match := zombieStat.FindStringSubmatch(string(stat)); match != nil && match[2] == fmt.Sprint(parent.Pid) {
			found = append(found, match[1])
		}
	}
	return found
}

func TestImageRunsTheGitLabJob(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(cluster.Root, "examples", "ci", "gitlab-ci.yaml"))
	rig.Check(t, err)
	var jobs map[string]struct{ Script []string }
	rig.Check(t, yaml.Unmarshal(text, &jobs))

	app := cluster.NewApp(t, rig.NoGuard)
	base := app.Commit(map[string]string{"README.md": ""})
	app.Commit(repo(git2))
	// As GitLab's runner leaves it: the checkout is root's, and everyone may write to it.
	rig.Check(t, os.Chmod(app.Repo, 0o777))
	c := newProductContainer(t)
	c.mounts["/builds/apps"], c.Env = app.Repo, append(c.Env, "CI_PROJECT_DIR=/builds/apps", "CI_MERGE_REQUEST_DIFF_BASE_SHA="+base)
	out, err := c.try("sh", "-ec", "cd /builds/apps\n"+strings.Join(jobs["hpa-handover"].Script, "\n"))
	if err == nil {
		t.Errorf("the job passed a commit that sets an autoscaled count:\n%s", out)
	}
	t.Log(out)
	report, err := os.ReadFile(filepath.Join(app.Repo, "code-quality.json"))
	rig.Check(t, err)
	wantText(t, "the report", string(report), "replicas-set")
}
