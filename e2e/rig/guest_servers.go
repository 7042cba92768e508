package rig

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	registryAddress = HostAddress + ":5000"
	gitAddress      = HostAddress + ":8000"
)

// Push lets the guest pull an image of buildah's store as the given repository, from any registry and with any tag.
// The layers stay uncompressed, because an emulated processor takes minutes to inflate them.
func (c *Cluster) Push(image, repository string) error {
	dir := c.file(filepath.Join("registry", repository))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	_, err := c.Try("", "buildah", "push", "--quiet", "--disable-compression", "--format=oci", image, "dir:"+dir)
	return err
}

var pullPath = regexp.MustCompile(`^/v2/([a-z0-9/-]+)/(manifests|blobs)/(?:sha256:)?([^/]+)$`)

// startRegistry serves the two requests that a pull makes.
func (c *Cluster) startRegistry() error {
	return listen(registryAddress, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		match := pullPath.FindStringSubmatch(r.URL.Path)
		if match == nil {
			http.NotFound(w, r)
			return
		}
		dir := c.file(filepath.Join("registry", match[1]))
		if match[2] == "blobs" {
			http.ServeFile(w, r, filepath.Join(dir, match[3]))
			return
		}
		manifest, err := os.ReadFile(filepath.Join(dir, "manifest.json"))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		w.Header().Set("Docker-Content-Digest", fmt.Sprintf("sha256:%x", sha256.Sum256(manifest)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(manifest))
	}))
}

// RepoURL is where a pod of the guest fetches the app's repo.
func (a *App) RepoURL() string {
	return "http://" + gitAddress + strings.TrimPrefix(a.Repo, a.file("repos"))
}

func (c *Cluster) startGitServer() error {
	git, err := exec.LookPath("git")
	if err != nil {
		return err
	}
	return listen(gitAddress, &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + c.file("repos"), "GIT_HTTP_EXPORT_ALL=1"}})
}

// listen serves for as long as the tests last.
func listen(address string, handler http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	go func() {
		fmt.Fprintf(os.Stderr, "rig: the server on %s ended: %v\n", address, http.Serve(listener, handler))
		os.Exit(1)
	}()
	return nil
}
