package apps

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/hpa-handover/hpa-handover/internal/checkout"
)

// NormalizeURL reduces a repo's URL to host/path, so that its HTTPS, SSH and scp-like spellings are equal. The
// result holds no credentials, and so is fit to print.
func NormalizeURL(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	_, rest, hasScheme := strings.Cut(url, "://")
	if !hasScheme {
		rest = url
	}
	host, path, _ := strings.Cut(rest, "/")
	host = host[strings.LastIndex(host, "@")+1:]
	if colon := strings.LastIndex(host, ":"); colon > strings.LastIndex(host, "]") {
		// With a scheme the colon opens a port. Without one it opens the path, as in git@host:org/repo.
		if !hasScheme {
			path = host[colon+1:] + "/" + path
		}
		host = host[:colon]
	}
	path = strings.TrimSuffix(strings.Trim(path, "/"), ".git")

	// These hosts serve one repo under another name or path over SSH.
	switch host {
	case "ssh.github.com", "www.github.com":
		host = "github.com"
	case "altssh.gitlab.com", "altssh.bitbucket.org":
		host = strings.TrimPrefix(host, "altssh.")
	case "ssh.dev.azure.com":
		host, path = "dev.azure.com", strings.TrimPrefix(path, "v3/")
	case "dev.azure.com":
		path = strings.Replace(path, "/_git/", "/", 1)
	}
	return strings.TrimSuffix(host+"/"+path, "/")
}

// Repos says where repos are checked out. The zero value knows none.
type Repos struct{ dirs map[string]string }

// ParseRepos reads the values of --repo URL=DIR.
func ParseRepos(values []string) (Repos, error) {
	var repos Repos
	for _, value := range values {
		url, dir, _ := strings.Cut(value, "=")
		if url == "" || dir == "" {
			return Repos{}, fmt.Errorf("--repo %s: want URL=DIR, such as https://git.example.com/shop.git=../shop", NormalizeURL(value))
		}
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return Repos{}, fmt.Errorf("--repo %s: %s is not a folder; name the repo's checkout", NormalizeURL(url), dir)
		}
		dir, err := filepath.Abs(dir)
		if err == nil {
			dir, err = filepath.EvalSymlinks(dir)
		}
		if err != nil {
			return Repos{}, fmt.Errorf("--repo %s: %w", NormalizeURL(url), err)
		}
		if known, ok := repos.Dir(url); ok && known != dir {
			return Repos{}, fmt.Errorf("--repo %s is given twice, as %s and %s; keep one", NormalizeURL(url), known, dir)
		}
		repos.Add(url, dir)
	}
	return repos, nil
}

// Add records a checkout, unless the repo has one already.
func (r *Repos) Add(url, dir string) {
	if r.dirs == nil {
		r.dirs = map[string]string{}
	}
	if _, known := r.Dir(url); !known {
		r.dirs[NormalizeURL(url)] = dir
	}
}

// AddCheckout records a checkout under each of its remotes, and under its own path.
func (r *Repos) AddCheckout(ctx context.Context, dir string) error {
	urls, err := checkout.Remotes(ctx, dir)
	for _, url := range append(urls, dir) {
		r.Add(url, dir)
	}
	return err
}

// Clone returns a copy that Add can change by itself.
func (r Repos) Clone() Repos { return Repos{maps.Clone(r.dirs)} }

// Holding returns the innermost checkout that holds an absolute path.
func (r Repos) Holding(path string) (string, bool) {
	innermost := ""
	for _, dir := range r.dirs {
		if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) && len(dir) > len(innermost) {
			innermost = dir
		}
	}
	return innermost, innermost != ""
}

// Dir returns the checkout of a repo, however its URL is spelt.
func (r Repos) Dir(url string) (string, bool) {
	dir, ok := r.dirs[NormalizeURL(url)]
	return dir, ok
}
