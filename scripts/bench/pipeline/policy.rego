# The checks of policy.yaml that need no state and no scanning.
package interlock

default decision := "deny"

decision := "allow" if input.type != "interlock.tool.call.v1"

decision := "allow" if {
	input.data.tool == "search_orders"
	well_formed({"order_id", "note"})
}

decision := "allow" if {
	input.data.tool == "grant_credit"
	well_formed({"order_id", "amount_cents", "note"})
	input.data.arguments.amount_cents >= 1
	input.data.arguments.amount_cents <= 50000
}

well_formed(keys) if {
	"customer" in split(input.roles, ",")
	is_string(input.data.arguments.order_id)
	count(object.keys(input.data.arguments) - keys) == 0
}
