version: 1
limits: { tool_calls: 20 }
tools:
  get_order: { effect: read, risk: low }
  export: { effect: read, risk: low, returns: confidential }
  staff_notes: { effect: read, risk: low, roles: [support] }
  search_web: { effect: fetch, risk: low, clearance: internal }
  refund: { effect: write, risk: low }
  reship: { effect: write, risk: low }
  post: { effect: write, risk: low }
  mail: { effect: write, risk: low, targets: [to] }
  wipe: { effect: irreversible, risk: forbidden }
context: { max_sensitivity: confidential }
sequences:
  - { name: no-post-after-export, after: export, forbid: [post] }
  - { name: look-first, before: reship, require: get_order }
conflicts:
  - { name: refund-or-reship, tools: [refund, reship], same: order }
