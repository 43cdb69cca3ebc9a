package sandbox_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"errand/skills/sandbox"
	"errand/skills/sandbox/sandboxtest"
)

func serve(t *testing.T, start func(http.Handler) *httptest.Server) (server *httptest.Server, host string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server = start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, r.URL.RawQuery, " ")
	}))
	t.Cleanup(server.Close)
	return server, server.Listener.Addr().String(), requests
}

func TestOnlyGrantedHostsAreReached(t *testing.T) {
	for _, mode := range []string{sandbox.Bubblewrap, sandbox.Container} {
		t.Run(mode, func(t *testing.T) {
			c := sandboxtest.Config(t, mode)
			plain, plainHost, _ := serve(t, httptest.NewServer)
			secure, secureHost, _ := serve(t, httptest.NewTLSServer)
			other, otherHost, strayed := serve(t, httptest.NewServer)
			t.Setenv("SSL_CERT_FILE", write(t, t.TempDir()+"/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))))
			job := sandbox.Job{
				Env: map[string]string{"PLAIN": plain.URL, "SECURE": secure.URL, "OTHER": other.URL},
				Command: sh(`curl -sf "$PLAIN?a;b"; curl -sf "$SECURE?tls"; curl -sf --noproxy '*' "$PLAIN?direct"
					curl -sf "$OTHER"; curl -sf --proxytunnel "$OTHER"`),
			}
			if result := run(t, c, job); result.Stdout != "" || !slices.Equal(result.Blocked, []string{plainHost, secureHost, otherHost}) {
				t.Errorf("with no grant: %+v", result)
			}
			job.Hosts = []string{plainHost, secureHost}
			if result := run(t, c, job); result.Stdout != "a;b tls " || !slices.Equal(result.Blocked, []string{otherHost}) {
				t.Errorf("with grants: %+v", result)
			}
			if strayed.Load() > 0 {
				t.Error("a server without a grant was reached")
			}
		})
	}
}

func TestANameWithAPrivateAddressNeedsAnExactGrant(t *testing.T) {
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		_, address, _ := serve(t, httptest.NewServer)
		named := strings.Replace(address, "127.0.0.1", "localhost", 1)
		job := sandbox.Job{Command: sh(`curl -sf "http://$AT?a"; curl -sf --proxytunnel "http://$AT?b"`), Env: map[string]string{"AT": named}}
		job.Hosts = []string{"localhost"}
		if result := run(t, c, job); result.Stdout != "" || !strings.Contains(result.Stderr, "private address") || len(result.Blocked) > 0 {
			t.Errorf("%+v", result)
		}
		for _, job.Hosts = range [][]string{{named}, {"localhost", "127.0.0.1"}} {
			wantOutput(t, run(t, c, job), "a b ")
		}
	})
}
