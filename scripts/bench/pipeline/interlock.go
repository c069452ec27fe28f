package main

import (
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/datadir"
)

//go:embed policy.yaml
var policy string

const ownTools = 3

// instance is `interlock up`, with the benchmark's policy.
type instance struct {
	*target
	*process
	admin api.Client
	local datadir.Local
}

// up starts on the part's data folder, which may have been used before.
func (b *bench) up() (*instance, error) {
	dir := filepath.Join(b.dir, "data")
	in := &instance{target: interlockAt(freeAddress())}
	var err error
	if in.process, err = b.start("http://"+in.address+"/readyz", nil, b.binary, "up", "--data", dir, "--listen", in.address); err != nil {
		return nil, err
	}
	if in.local, err = datadir.ReadLocal(dir); err != nil {
		return nil, err
	}
	return in, in.prepare(in.local.AdminKey)
}

func interlockAt(address string) *target {
	return &target{name: "Interlock", address: address, path: "/v1/events", allowed: `"decision":"allow"`}
}

func (in *instance) prepare(adminKey string) error {
	in.admin = api.Client{URL: "http://" + in.address, Key: adminKey}
	if err := in.setTools(ownTools); err != nil {
		return err
	}
	return in.setTenants(1)
}

// policyWith adds to the benchmark's own tools until there are so many.
func policyWith(tools int) string {
	var source strings.Builder
	source.WriteString(policy)
	for i := range tools - ownTools {
		fmt.Fprintf(&source, "  tool_%d: { effect: read, risk: low, rules: [{ name: r%[1]d, when: size(args) > 9, then: deny }] }\n", i)
	}
	return source.String()
}

func (in *instance) setTools(n int) error {
	_, err := api.ApplyPolicy.Call(context.Background(), in.admin, api.NewPolicy{Source: policyWith(n)})
	return err
}

// setTenants spreads the connections over so many tenants.
func (in *instance) setTenants(n int) error {
	for len(in.keys) < n {
		key, err := api.CreateKey.Call(context.Background(), in.admin, api.NewKey{Name: "bench", Role: api.Platform, Tenant: fmt.Sprint("tenant-", len(in.keys))})
		if err != nil {
			return err
		}
		in.keys = append(in.keys, key.Secret)
	}
	in.keys = in.keys[:n]
	return nil
}

// settle waits until the lake has caught up, and checks it. So no work is left
// over for the next measurement, and none was skipped in the last.
func (in *instance) settle() (records int64, err error) {
	v, err := api.VerifyLake(context.Background(), in.admin, api.VerifyRequest{}, nil)
	if err == nil && !v.Intact {
		err = fmt.Errorf("the lake does not verify: %v", v.Faults)
	}
	return v.Records, err
}

// lag is how many seconds the lake is behind.
func (in *instance) lag() (float64, error) {
	status, err := api.GetAuditStatus.Call(context.Background(), in.admin, api.None{})
	return status.LagSeconds, err
}
