// Package refund holds the example policy, so that the demo runs the very file
// that users read.
package refund

import _ "embed"

// Shop is the address of the system of record in [Policy].
const Shop = "https://orders.shop.example"

// Policy is the text of policy.yaml.
//
//go:embed policy.yaml
var Policy string
