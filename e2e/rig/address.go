package rig

import (
	"net/netip"

	"golang.org/x/sys/unix"
)

// AddLoopbackAddress gives the rig's private loopback a second address, for a server that must not be on 127.0.0.1.
func AddLoopbackAddress(address string) error {
	parsed, err := netip.ParseAddr(address)
	if err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo:1")
	if err != nil {
		return err
	}
	if err := request.SetInet4Addr(parsed.AsSlice()); err != nil {
		return err
	}
	return unix.IoctlIfreq(socket, unix.SIOCSIFADDR, request)
}
