//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/permission"
)

// othersServer listens outside the sandbox.
func (w *world) othersServer(network, address string) string {
	listener, err := net.Listen(network, address)
	w.check(err)
	w.Cleanup(func() { listener.Close() })
	go greet(listener)
	return listener.Addr().String()
}

// ownServer listens inside it.
func (w *world) ownServer(network, address string) (*running, string) {
	r := w.start("helper serve " + network + " " + address)
	r.await(".\n")
	return r, strings.TrimSuffix(strings.TrimPrefix(r.text(), "listening on "), ".\n")
}

func TestAnotherProgramsServerNeedsARule(t *testing.T) {
	onEachKernel(t, func(w *world) {
		address := w.othersServer("tcp", "127.0.0.1:0")
		_, port, _ := net.SplitHostPort(address)
		for _, host := range []string{"127.0.0.1", "0.0.0.0", "[::ffff:127.0.0.1]"} {
			w.refuses("helper dial tcp "+host+":"+port, "the rule net("+address+") would allow it")
		}
		w.ownServer("tcp", "127.0.0.2:"+port) // the same port at another address is not the same server
		w.refuses("helper dial tcp "+address, "connect to "+address)
		for _, rule := range []string{"net(" + address + ")", "net(localhost)"} {
			w.engine.Allow = w.rules(rule)
			w.works("helper dial tcp " + address + " | grep greetings")
		}
		w.mode = permission.Plan
		w.refuses("helper dial tcp "+address, "plan mode")
	})
}

func TestTheSandboxsOwnServerIsFreeForAsLongAsItListens(t *testing.T) {
	onEachKernel(t, func(w *world) {
		w.mode = permission.Plan
		server, address := w.ownServer("tcp", "127.0.0.1:0")
		w.works("helper dial tcp " + address + " | grep greetings")
		w.outside("helper dial tcp " + address + " | grep greetings") // as the user's browser would
		server.Stop()
		listener, err := net.Listen("tcp", address)
		if err != nil {
			w.Skip("the port was taken: ", err)
		}
		defer listener.Close()
		w.refuses("helper dial tcp "+address, "connect to")
	})
}

func TestAServerOnEveryAddressIsTiedToLoopback(t *testing.T) {
	w := newWorld(t)
	if text := w.works("helper device"); text != "lo\n" {
		t.Errorf("got %q", text)
	}
}

// printDevice prints the device that a new server on every address is bound to.
func printDevice([]string) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	if err := unix.Listen(socket, 1); err != nil {
		return err
	}
	_ = unix.SetsockoptString(socket, unix.SOL_SOCKET, unix.SO_BINDTODEVICE, "") // which must fail
	device, err := unix.GetsockoptString(socket, unix.SOL_SOCKET, unix.SO_BINDTODEVICE)
	fmt.Println(device)
	return err
}

func TestUnixSockets(t *testing.T) {
	onEachKernel(t, func(w *world) {
		abstract := "@" + w.base
		for _, address := range []string{w.base + "/s", w.root + "/s", abstract} {
			w.othersServer("unix", address)
			w.refuses("helper dial unix '"+address+"'", "connect to unix:"+address)
		}
		w.refuses(`ln -s "$BASE/s" "$TMPDIR/l"; helper dial unix "$TMPDIR/l"`, "connect to unix:"+w.base+"/s")
		w.fails(`ln s "$TMPDIR/h" && helper dial unix "$TMPDIR/h"`)
		for _, address := range []string{`"$TMPDIR/own"`, "own", abstract + "-own"} {
			w.ownServer("unix", address)
			w.works("helper dial unix " + address + " | grep greetings")
		}
		w.engine.Allow = w.rules("net(unix:" + w.base + "/s)")
		w.works(`helper dial unix "$BASE/s"`)
		w.fails("helper call datagram")
		w.refuses("helper call udp", "UDP")
	})
}

func TestTheProxy(t *testing.T) {
	w := newWorld(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Host+r.RequestURI) }))
	defer server.Close()
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	w.refuses("helper get http://localhost:"+port, "the rule net(localhost:"+port+") would allow it")
	w.answer = yes
	w.works("helper get http://localhost:" + port + "/a?b | grep -F 'localhost:" + port + "/a?b'; helper get http://LOCALHOST.:" + port)
	w.took(&w.asked, "connect to localhost:"+port)

	// The user's own proxy is used in turn, and so no name is looked up here.
	w.env = append(w.env, "HTTP_PROXY="+server.URL)
	w.engine.Allow, w.answer = w.rules("net(*.example.test)"), nil
	w.works("helper get http://a.example.test/b | grep -F http://a.example.test")
	w.refuses("helper get https://example.test", "net(example.test:443)")

	r := w.start("echo $HTTP_PROXY.; sleep 600")
	r.await(".\n")
	cmd := w.command("helper get http://a.example.test")
	cmd.Env = append(cmd.Env, "HTTPS_PROXY="+strings.TrimSuffix(r.text(), ".\n"))
	if out, err := cmd.CombinedOutput(); err == nil {
		t.Errorf("the proxy served a program outside the sandbox: %s", out)
	}
}

func TestTheUsersTerminalIsOutOfReach(t *testing.T) {
	w := newWorld(t)
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	w.check(err)
	defer master.Close()
	index, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	w.check(err)
	w.check(unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	w.outside(fmt.Sprint("true </dev/pts/", index))
	w.fails(fmt.Sprint("true </dev/pts/", index))
	w.fails(fmt.Sprint("echo >/dev/pts/", index))
}
