version: 1
intents:
  status:
    examples: [where is my order, has the parcel shipped, 我的订单到哪了, wo ist meine Bestellung]
    capabilities: [read]
  refund:
    examples: [I want a refund for my order, give me my money back, 我要退款]
    capabilities: [read, refund]
    constraints:
      - { name: small-refunds, tools: refund, when: args.cents > 100, then: require_approval }
  exchange:
    examples: [send me a replacement, 我想换货]
    capabilities: [read, reship]
tools:
  faq: { effect: read, risk: low }
  get_order: { effect: read, risk: low, capabilities: [read] }
  export: { effect: read, risk: low, capabilities: [export], returns: confidential }
  refund: { effect: write, risk: low, capabilities: [refund] }
  reship: { effect: write, risk: medium, capabilities: [reship] }
  loyalty: { effect: read, risk: low, tenants: [premium] }
