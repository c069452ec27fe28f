policy: intents.yaml
cases:
  - name: a message opens the tools of its intent, in any language
    steps:
      - { message: { text: "Hello, could you tell me where order 17 is?" }, intent: status, tools: [faq, get_order] }
      - { call: { tool: refund, arguments: { cents: 1 } }, expect: deny, reasons: [intent] }
      - { call: { tool: export }, expect: deny, reasons: [intent] }
      - { message: { text: 东西坏了，请帮我退款 }, intent: refund, tools: [faq, get_order, refund] }
      - { call: { tool: refund, arguments: { cents: 1 } } }
      - { message: { text: "Wo bleibt denn meine Bestellung?" }, intent: status }
      - { message: { text: Please refund it }, intent: refund }
      - { message: { text: "请问我的订单现在到哪里了？" }, intent: status }

  - name: an unclear message keeps the intent before it
    steps:
      - { message: { text: I would like my money back }, intent: refund }
      - { message: { text: "yes, please" }, intent: refund }
      - { call: { tool: refund, arguments: { cents: 1 } } }

  - name: with no intent, reads stay open and nothing else
    steps:
      - { call: { tool: refund, arguments: { cents: 1 } }, expect: deny, reasons: [intent] }
      - { message: { text: good morning }, intent: unclear, tools: [export, faq, get_order] }
      - { call: { tool: get_order } }
      - { call: { tool: refund, arguments: { cents: 1 } }, expect: deny, reasons: [intent] }

  - name: the platform names an intent, and can only narrow
    steps:
      - { message: { text: the blue one, intent: exchange }, intent: exchange, tools: [faq, get_order, reship] }
      - { message: { text: I want a refund, intent: status }, tools: [faq, get_order] }
      - { message: { text: where is my order, intent: refund }, tools: [faq, get_order] }
      - { message: { text: hello, intent: everything }, expect: deny, reasons: [intent] }

  - name: an intent's constraints hold while it does
    steps:
      - { message: { text: I want a refund } }
      - { call: { tool: refund, arguments: { cents: 101 } }, expect: require_approval, reasons: [small-refunds] }
      - { call: { tool: refund, arguments: { cents: 100 } } }
      - { call: { tool: refund }, expect: deny, reasons: [small-refunds] }

  - name: the tenant and the environment's ceiling narrow the tools
    tenant: premium
    max_risk: low
    steps:
      - { message: { text: send me a replacement }, tools: [faq, get_order, loyalty] }
      - { call: { tool: reship }, expect: deny, reasons: [max-risk] }

  - name: another tenant's tool does not exist
    steps:
      - { call: { tool: loyalty }, expect: deny, reasons: [unknown_tool] }

  - name: a sub-agent cannot talk itself into another intent
    steps:
      - { message: { text: where is my order } }
      - { message: { text: I want a refund }, session: child, parent: session, tools: [faq, get_order] }
      - { call: { tool: refund, arguments: { cents: 1 } }, session: child, expect: deny, reasons: [intent] }
      - { message: { text: I want a refund }, session: grandchild, parent: child, tools: [faq, get_order] }
      - { call: { tool: get_order }, session: grandchild }

  - name: a plan that contradicts the intent is refused
    steps:
      - { message: { text: where is my order } }
      - { plan: { steps: [{ tool: get_order }, { tool: refund }] }, expect: deny, reasons: [intent] }
      - { plan: { steps: [{ tool: get_order }] } }
