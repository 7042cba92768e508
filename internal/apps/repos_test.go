package apps

import (
	"strings"
	"testing"
)

func TestNormalizeURL(t *testing.T) {
	for want, urls := range map[string][]string{
		"github.com/acme/shop": {
			"https://github.com/acme/shop", "https://user:p@ss@GitHub.com:443/Acme/shop.git/", "git@github.com:acme/shop.git",
			"ssh://git@ssh.github.com:443/acme/shop.git", "github.com/acme/shop", "git@github.com:/acme/shop",
		},
		"dev.azure.com/acme/p/shop": {"https://acme@dev.azure.com/acme/p/_git/shop", "git@ssh.dev.azure.com:v3/acme/p/shop"},
		"host/shop":                 {"git@host:shop.git", "ssh://host:2222/shop"},
		"/srv/shop":                 {"file:///srv/shop.git", "/srv/shop/"},
		"[::1]/shop":                {"http://[::1]:3000/shop", "http://[::1]/shop"},
	} {
		for _, url := range urls {
			if got := NormalizeURL(url); got != want {
				t.Errorf("%s: got %q, want %q", url, got, want)
			}
		}
	}
}

func TestParseRepos(t *testing.T) {
	dir := t.TempDir()
	repos, err := ParseRepos([]string{"git@host:a/b.git=" + dir})
	if _, ok := repos.Dir("https://host/a/b"); err != nil || !ok {
		t.Errorf("the repo is not found; error %v", err)
	}
	for _, bad := range [][]string{{"https://u:secret@host/a"}, {"u=" + dir + "/absent"}, {"u=" + dir, "u=" + t.TempDir()}} {
		if _, err := ParseRepos(bad); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}
