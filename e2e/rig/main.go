// Package rig runs a real Kubernetes control plane and a real Argo CD as plain processes. Only the node is a stand-in.
//
// It finds its programs on PATH, which `make e2e` sets.
package rig

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const isolatedVariable = "HPA_HANDOVER_E2E_ISOLATED"

// Main is the body of TestMain. It starts a cluster, hands it to ready, runs the tests, and returns their exit status.
func Main(m *testing.M, ready func(*Cluster) error) int {
	run := isolate
	if os.Getenv(isolatedVariable) != "" {
		run = func() (int, error) { return serve(m, ready) }
	}
	status, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "rig:", err)
		return 1
	}
	return status
}

// isolate runs the test program again in namespaces of its own. Argo CD's metrics ports bind every address, so the
// network is private; and as the program is process 1 there, every server ends when it does, however that happens.
func isolate() (int, error) {
	// Pdeathsig follows the thread that forked.
	runtime.LockOSThread()
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp("", "e2e-")
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Env = append(os.Environ(), isolatedVariable+"="+dir)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID,
		Pdeathsig:  syscall.SIGKILL,
	}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	err = cmd.Run()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		fmt.Fprintf(os.Stderr, "rig: the servers' logs are kept in %s/logs\n", dir)
		return 1, nil
	}
	if err != nil {
		err = fmt.Errorf("%w; the suite needs Linux, and root or unprivileged user namespaces", err)
	}
	return 0, errors.Join(err, os.RemoveAll(dir))
}

func serve(m *testing.M, ready func(*Cluster) error) (int, error) {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return 0, fmt.Errorf("making mounts private: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", 0, ""); err != nil {
		return 0, fmt.Errorf("mounting /proc: %w", err)
	}
	if err := raiseLoopback(); err != nil {
		return 0, fmt.Errorf("raising the loopback interface: %w", err)
	}
	flag.Parse()
	c, err := start(os.Getenv(isolatedVariable))
	if err != nil {
		return 0, err
	}
	if err := ready(c); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
