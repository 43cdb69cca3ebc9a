package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"code.dny.dev/ssrf"
	"golang.org/x/net/netutil"
)

const (
	maxConnections = 128
	maxBlocked     = 20
	dialTimeout    = 20 * time.Second
)

var errPrivate = errors.New("it has a private address, which needs a grant of that address or of host:port")

// A proxy is one job's only way out.
type proxy struct {
	grants []grant
	stderr io.Writer // the job's, since few clients show why a tunnel was refused
	life   context.Context
	end    func()
	served sync.WaitGroup

	mu      sync.Mutex
	blocked []string
}

func newProxy(hosts []string, stderr io.Writer) (*proxy, error) {
	p := &proxy{stderr: stderr}
	for _, host := range hosts {
		g, err := parseGrant(host)
		if err != nil {
			return nil, err
		}
		p.grants = append(p.grants, g)
	}
	p.life, p.end = context.WithCancel(context.Background())
	return p, nil
}

func (p *proxy) close() {
	p.end()
	p.served.Wait()
}

func (p *proxy) blockedHosts() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.blocked)
}

// await opens the socket on which the launcher hands over its listener, and then serves that.
func (p *proxy) await(s *Sandbox) (socket string, err error) {
	folder, err := s.scratch()
	if err != nil {
		return "", err
	}
	conn, err := listenIn(folder, "proxy")
	if err != nil {
		_ = os.RemoveAll(folder)
		return "", err
	}
	context.AfterFunc(p.life, func() { _ = conn.Close() })
	p.served.Go(func() {
		listener, err := receiveListener(conn)
		_, _ = conn.Close(), os.RemoveAll(folder)
		if err != nil {
			return
		}
		server := &http.Server{
			Handler: p, ReadHeaderTimeout: time.Minute, MaxHeaderBytes: 64 << 10, ErrorLog: log.New(io.Discard, "", 0),
			BaseContext: func(net.Listener) context.Context { return p.life },
		}
		context.AfterFunc(p.life, func() { _ = server.Close() })
		_ = server.Serve(netutil.LimitListener(listener, maxConnections))
	})
	return filepath.Join(folder, "proxy"), nil
}

// listenIn goes through an open folder, because a socket's path may be only 107 bytes long.
func listenIn(folder, name string) (*net.UnixConn, error) {
	dir, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return net.ListenUnixgram("unixgram", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), name)})
}

func receiveListener(conn *net.UnixConn) (net.Listener, error) {
	control := make([]byte, syscall.CmsgSpace(4))
	_, length, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	if messages, _ := syscall.ParseSocketControlMessage(control[:length]); len(messages) == 1 {
		if files, _ := syscall.ParseUnixRights(&messages[0]); len(files) == 1 {
			file := os.NewFile(uintptr(files[0]), "proxy")
			defer file.Close()
			return net.FileListener(file)
		}
	}
	return nil, errors.New("the launcher sent no listener")
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	to, err := parseGrant(net.JoinHostPort(r.URL.Hostname(), cmp.Or(r.URL.Port(), "80")))
	if err != nil || to.wild() || r.Method != http.MethodConnect && r.URL.Scheme != "http" {
		http.Error(w, "This proxy takes CONNECT and requests for http:// URLs.", http.StatusBadRequest)
		return
	}
	// A name without a grant is not even looked up: the query itself could carry data out.
	if !slices.ContainsFunc(p.grants, func(g grant) bool { return g.covers(to) }) {
		p.block(to.narrowest())
		http.Error(w, "The sandbox has no grant for "+to.narrowest()+".", http.StatusForbidden)
		return
	}
	failed := func(w http.ResponseWriter, _ *http.Request, err error) {
		status := http.StatusBadGateway
		if errors.Is(err, errPrivate) {
			status, err = http.StatusForbidden, errPrivate
			fmt.Fprintf(p.stderr, "sandbox: refused %s: %v\n", to, err)
		}
		http.Error(w, fmt.Sprintf("The sandbox cannot reach %s: %v.", to, err), status)
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return p.dial(ctx, to) }
	if r.Method != http.MethodConnect {
		(&httputil.ReverseProxy{
			Rewrite:      func(request *httputil.ProxyRequest) { request.Out.URL.RawQuery = request.In.URL.RawQuery },
			Transport:    &http.Transport{DialContext: dial, DisableKeepAlives: true, DisableCompression: true},
			ErrorHandler: failed, ErrorLog: log.New(io.Discard, "", 0), FlushInterval: -1,
		}).ServeHTTP(w, r)
	} else if far, err := p.dial(p.life, to); err != nil {
		failed(w, r, err)
	} else {
		p.tunnel(w, far)
	}
}

func (p *proxy) block(host string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.blocked) < maxBlocked && !slices.Contains(p.blocked, host) {
		p.blocked = append(p.blocked, host)
	}
}

// dial checks each address as it is dialled, so that DNS cannot answer a check one way and the dial another.
func (p *proxy) dial(ctx context.Context, to grant) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		at, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		resolved := grant{at.Addr().Unmap().String(), to.port}
		named := func(g grant) bool { return g == to || !g.wild() && g.covers(resolved) }
		if ssrf.New().SafeAddr(at.Addr().Unmap()) != nil && !slices.ContainsFunc(p.grants, named) {
			return errPrivate
		}
		return nil
	}}
	return dialer.DialContext(ctx, "tcp", to.String())
}

func (p *proxy) tunnel(w http.ResponseWriter, far net.Conn) {
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	defer context.AfterFunc(p.life, func() { _, _ = near.Close(), far.Close() })()
	_, _ = io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, buffered.Reader)
		_ = far.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(near, far)
}
