//go:build unix

package check

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/hpa-handover/hpa-handover/internal/render/child"
	"github.com/hpa-handover/hpa-handover/plugin"
)

// monorepo has two directories and two overlays for each chart. Every app has one finding.
func monorepo(apps int) files {
	repo := files{}
	for i := range apps {
		name := fmt.Sprint("app-", i)
		dir, settings := "apps/"+name, ""
		switch i % 5 {
		case 0:
			maps.Copy(repo, chart(dir))
			settings = ", helm: {valuesObject: {autoscaling: true, always: true}}"
		case 1, 2:
			repo["bases/"+name+"/kustomization.yaml"], repo["bases/"+name+"/web.yaml"] = "resources: [web.yaml]", deployment("web", 2)
			repo[dir+"/kustomization.yaml"], repo[dir+"/hpa.yaml"] = "resources: [../../bases/"+name+", hpa.yaml]", hpa("web", "web")
		default:
			repo[dir+"/web.yaml"] = scaled(2)
		}
		repo["argocd/"+name+".yaml"] = application(name, dir+settings)
	}
	return repo
}

// Each run of this helm waits until all have started, so apps that took turns would fail.
func TestAnAppIsRenderedOnEachCore(t *testing.T) {
	const cores = 4
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	helm := filepath.Join(t.TempDir(), "helm")
	script := fmt.Sprintf(`#!/bin/sh
echo >>"$0.started"
for _ in $(seq 600); do
  [ "$(wc -l <"$0.started")" -ge %d ] && exec helm "$@"
  sleep 0.1
done
exit 1
`, cores)
	if err := os.WriteFile(helm, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	repo := chart("web")
	for i := range cores {
		repo["apps.yaml"] += application(fmt.Sprint("app-", i), "web")
	}
	repo.enter(t)
	r := run(t, options{Source: plugin.Request{Settings: plugin.Settings{Helm: helm}}})
	expect(t, r)
	if started, _ := os.ReadFile(helm + ".started"); r.Apps != cores || len(started) != cores {
		t.Errorf("got %d apps from %d runs of helm, want %d", r.Apps, len(started), cores)
	}
}

// measure returns wall time, and the CPU time of this process and the children that it reaped.
func measure(b *testing.B, do func()) (wall, cpu time.Duration) {
	used := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			if err := syscall.Getrusage(who, &usage); err != nil {
				b.Fatal(err)
			}
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return total
	}
	start, before := time.Now(), used()
	do()
	return time.Since(start), used() - before
}

// BenchmarkCheck compares a whole check with its floor: rendering the same apps, one after another.
func BenchmarkCheck(b *testing.B) {
	for _, apps := range []int{125, 250, 500, 1000} {
		b.Run(fmt.Sprint(apps, "-apps"), func(b *testing.B) {
			monorepo(apps).enter(b)
			var wall, cpu, peerWall, peerCPU time.Duration
			for b.Loop() {
				w, c := measure(b, func() {
					if r := run(b, options{}); len(r.Findings) != apps || len(r.Skipped) > 0 {
						b.Fatalf("got %d findings, want %d; unrendered: %v", len(r.Findings), apps, r.Skipped)
					}
				})
				pw, pc := measure(b, func() {
					defer child.KeepWorkers()()
					for i := range apps {
						if _, err := plugin.Generate(b.Context(), plugin.Request{Path: fmt.Sprint("apps/app-", i), RepoRoot: "."}); err != nil {
							b.Fatal(err)
						}
					}
				})
				wall, cpu, peerWall, peerCPU = wall+w, cpu+c, peerWall+pw, peerCPU+pc
			}
			b.ReportMetric(float64(wall)/float64(b.N), "ns/op")
			b.ReportMetric(cpu.Seconds()*1000/float64(b.N*apps), "cpu-ms/app")
			b.ReportMetric(float64(cpu)/float64(wall), "busy-cores")
			b.ReportMetric(float64(wall)/float64(peerWall), "wall/serial")
			b.ReportMetric(float64(cpu)/float64(peerCPU), "cpu/serial")
		})
	}
}
