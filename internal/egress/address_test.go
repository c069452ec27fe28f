package egress

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"testing"
)

// These tests only read text. They resolve and dial nothing.

func TestInward(t *testing.T) {
	for _, target := range []string{
		"http://127.0.0.1/", "https://10.1.2.3:8443/a", "http://172.16.0.1", "http://192.168.1.1?x", "http://100.100.100.200",
		"http://169.254.169.254/latest", "http://168.63.129.16", "http://0.0.0.0", "http://0", "http://224.0.0.1",
		"http://[::1]/", "http://[::]:80", "http://[fd00:ec2::254]", "http://[fe80::1%25eth0]", "http://[::ffff:127.0.0.1]",
		"http://[::ffff:a9fe:a9fe]", "http://[64:ff9b::a00:1]", "http://[2002:7f00:1::]", "::1", "fe80::1",
		"http://2130706433", "http://0x7f000001", "http://0177.0.0.1", "http://127.1", "http://0xA9.254.0251.254", "http://127.0.0.1.",
		"http://%31%32%37.0.0.1", "http://１２７。０。０。１", "http://ⓛocalhost", "http://local\u00adhost", "ht\ttp://127.0.\n0.1", " HTTP://LOCALHOST ",
		"http://example.com@127.0.0.1", `http://127.0.0.1\@example.com`, `http://example.com\@127.0.0.1`, "http://127.0.0.1#@example.com",
		"http:127.0.0.1", `http:\\127.0.0.1`, "http:///127.0.0.1", "//127.0.0.1", "view-source:http://127.0.0.1", "gopher://127.0.0.1:70",
		"127.0.0.1", "localhost:8080/a", "10.0.0.1:22", "app.localhost", "metadata.google.internal", "http://printer.local.",
		"http://intranet/", "http://db.default.svc", "http://10.0.0.1.nip.io", "file:///a", "FILE:a",
	} {
		if !Inward(target) {
			t.Errorf("%q passes", target)
		}
	}
	for _, target := range []string{
		"", "https://example.com", "www.example.com/a?next=http://127.0.0.1", "http://93.184.215.14", "https://[2606:4700::1]:8443",
		"https://localhost.example.com", "https://10.example.com", "https://user:pass@example.com", "https://例え.jp", "https://example.com/@10.0.0.1",
		"http://1572394766", "weather in Oslo", "ORD-7", "10 best kettles", "local news",
	} {
		if Inward(target) {
			t.Errorf("%q is refused", target)
		}
	}
}

func TestEverySpellingIsJudgedAsItsAddress(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		n := random.Uint32()
		a := netip.AddrFrom4([4]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)})
		for _, host := range []string{
			a.String(), fmt.Sprint(n), fmt.Sprintf("%#x", n), fmt.Sprintf("0%o.%d", n>>24, n&0xffffff),
			fmt.Sprintf("%d.%#x.%d", n>>24, n>>16&0xff, n&0xffff), fmt.Sprintf("[::ffff:%x:%x]", n>>16, n&0xffff),
		} {
			if url := "https://" + host; Inward(url) == Public(a) || (Rules{}.Check(url) == nil) != Public(a) {
				t.Fatalf("%s is not judged as %s", host, a)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	listed := Rules{Hosts: []string{"*.example.com", "example.org:8443", "10.0.0.1"}}
	for _, c := range []struct {
		rules   Rules
		address string
		ok      bool
	}{
		{Rules{}, "https://example.com:443/a", true},
		{Rules{}, "https://example.com:8443", false},
		{Rules{}, "http://example.com", false},
		{Rules{PlainHTTP: true}, "http://example.com", true},
		{Rules{PlainHTTP: true}, "ftp://example.com", false},
		{Rules{}, "https://user@example.com", false},
		{Rules{}, "example.com", false},
		{listed, "https://A.example.com", true},
		{listed, "https://example.org:8443", true},
		{listed, "https://example.org", false},
		{listed, "https://badexample.com", false},
		{listed, "https://10.0.0.1", false},
	} {
		if err := c.rules.Check(c.address); (err == nil) != c.ok || err != nil && !errors.Is(err, ErrRefused) {
			t.Errorf("%s under %+v: %v", c.address, c.rules, err)
		}
	}
}
