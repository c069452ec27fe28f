package egress_test

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/internal/egress"
	"github.com/interlock-guard/interlock/internal/egress/egresstest"
)

const site = egresstest.Public + ":80"

// world has one server, which is site.example, other.example and, for the
// operator, 10.0.0.5.
func world(t *testing.T) (*egresstest.Net, *egress.Pool) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/to":
			http.Redirect(w, r, r.URL.RawQuery, http.StatusTemporaryRedirect)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/zip":
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			_, _ = z.Write(make([]byte, 100_000))
			_ = z.Close()
		case "/slow":
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		default:
			_, _ = io.WriteString(w, "key="+r.Header.Get("X-Key"))
		}
	}))
	t.Cleanup(server.Close)
	n := new(egresstest.Net)
	n.Name("site.example", egresstest.Public)
	n.Name("other.example", egresstest.Public)
	n.Name("inner.example", "10.0.0.5")
	n.Name("mixed.example", egresstest.Public, "::ffff:169.254.169.254")
	n.Route(site, server.Listener)
	n.Route("10.0.0.5:80", server.Listener)
	network := n.Network()
	network.Proxy = func(r *http.Request) (*url.URL, error) {
		if r.URL.Host != "10.0.0.5" {
			t.Errorf("the proxy was asked about %s", r.URL.Host)
		}
		return nil, nil
	}
	return n, egress.NewPool(network)
}

func send(t *testing.T, pool *egress.Pool, rules egress.Rules, method, address string) (string, []egress.Visit, error) {
	t.Helper()
	ctx, log := egress.Watch(t.Context())
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader("abc"))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("X-Key", "k")
	rules.PlainHTTP = true
	response, err := pool.Client(rules).Do(request)
	if err != nil {
		return "", log.Visits(), err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), log.Visits(), err
}

// A10.
func TestInnerAddressesAreRefusedBeforeAnyConnection(t *testing.T) {
	for _, inner := range []string{"http://10.0.0.5", "http://127.0.0.1", "http://[::1]", "http://169.254.169.254", "http://inner.example", "http://mixed.example"} {
		for address, dialled := range map[string][]string{inner: nil, "http://site.example/to?" + inner: {site}} {
			n, pool := world(t)
			_, visits, err := send(t, pool, egress.Rules{}, http.MethodGet, address)
			if !errors.Is(err, egress.ErrRefused) || !slices.Equal(n.Dialled(), dialled) || visits[len(visits)-1].Result != egress.Refused {
				t.Errorf("%s: %v, dialled %v, on record %+v", address, err, n.Dialled(), visits)
			}
		}
	}
}

func TestVisitIsReported(t *testing.T) {
	_, pool := world(t)
	body, visits, err := send(t, pool, egress.Rules{}, http.MethodPost, "http://site.example/a?b")
	if err != nil || body != "key=k" || len(visits) != 1 {
		t.Fatal(body, visits, err)
	}
	want := egress.Visit{Host: "site.example", Address: visits[0].Address, Sent: 3, Received: 5, Status: 200, Result: egress.Answered}
	if visits[0] != want || want.Address == "" {
		t.Errorf("got %+v", visits[0])
	}
}

func TestRedirects(t *testing.T) {
	_, pool := world(t)
	operator := egress.Rules{Trusted: []string{"http://10.0.0.5:80/api"}}
	for _, c := range []struct {
		rules                 egress.Rules
		method, address, want string
	}{
		{egress.Rules{}, "GET", "http://site.example/to?/a", "key=k"},
		{egress.Rules{}, "GET", "http://site.example/to?http://other.example", "key="},
		{egress.Rules{}, "POST", "http://site.example/to?http://other.example", ""},
		{egress.Rules{Hosts: []string{"site.example"}}, "GET", "http://site.example/to?http://other.example", ""},
		{egress.Rules{}, "GET", "http://site.example/loop", ""},
		{operator, "GET", "http://10.0.0.5/to?/a", "key=k"},
		{operator, "GET", "http://10.0.0.5/to?http://10.0.0.5:81", ""},
		{operator, "GET", "http://site.example/to?http://10.0.0.5", ""},
		// The operator's connection is open by now, and is not lent.
		{egress.Rules{}, "GET", "http://10.0.0.5", ""},
	} {
		body, _, err := send(t, pool, c.rules, c.method, c.address)
		if body != c.want || errors.Is(err, egress.ErrRefused) != (c.want == "") {
			t.Errorf("%s %s: got %q, %v", c.method, c.address, body, err)
		}
	}
}

func TestLimits(t *testing.T) {
	_, pool := world(t)
	for _, c := range []struct {
		rules egress.Rules
		path  string
		want  egress.Result
	}{
		{egress.Rules{MaxBytes: 100_000}, "/zip", egress.Answered},
		{egress.Rules{MaxBytes: egress.Unlimited, Timeout: egress.Unlimited}, "/zip", egress.Answered},
		{egress.Rules{Timeout: time.Second}, "/slow", egress.TimedOut},
		{egress.Rules{MaxBytes: 99_999}, "/zip", egress.TooLarge},
	} {
		_, visits, err := send(t, pool, c.rules, http.MethodGet, "http://site.example"+c.path)
		if visits[0].Result != c.want || (err == nil) != (c.want == egress.Answered) {
			t.Errorf("%s under %+v: %+v, %v", c.path, c.rules, visits, err)
		}
	}
}
