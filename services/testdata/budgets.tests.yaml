policy: budgets.yaml
cases:
  - name: a sum is exact, follows its user across sessions, and slides
    steps:
      - { call: { tool: credit, arguments: { amount: 0.1 } } }
      - { wait: 30m }
      - { call: { tool: credit, arguments: { amount: 0.2 } }, session: second }
      - { call: { tool: credit, arguments: { amount: 0.01 } }, session: second, expect: deny, reasons: [budget] }
      - { call: { tool: credit, arguments: { amount: 0.3 } }, session: other, user: other }
      - { wait: 32m }
      - { call: { tool: credit, arguments: { amount: 0.11 } }, session: third, expect: deny, reasons: [budget] }
      - { call: { tool: credit, arguments: { amount: 0.09 } }, session: third }

  - name: a cost that is negative or missing is refused
    steps:
      - { call: { tool: credit, arguments: { amount: -1 } }, expect: deny, reasons: [budget] }
      - { call: { tool: credit, arguments: { amount: "0.1" } }, expect: deny, reasons: [budget] }
      - { call: { tool: credit }, expect: deny, reasons: [budget] }

  - name: a failure returns its budget once, and a late success takes it again
    steps:
      - { call: { action_id: a, tool: credit, arguments: { amount: 0.2 } } }
      - { call: { action_id: b, tool: credit, arguments: { amount: 0.1 } } }
      - { result: { action_id: b, status: failed } }
      - { result: { action_id: b, status: failed } }
      - { call: { tool: credit, arguments: { amount: 0.11 } }, expect: deny, reasons: [budget] }
      - { result: { action_id: b, status: succeeded } }
      - { call: { tool: credit, arguments: { amount: 0.01 } }, expect: deny, reasons: [budget] }
      - { result: { action_id: a, status: failed } }
      - { call: { tool: credit, arguments: { amount: 0.19 } } }

  - name: turn, session and tenant budgets
    steps:
      - { message: { text: go } }
      - { call: { tool: sms, arguments: { n: 1 } } }
      - { call: { tool: sms, arguments: { n: 2 } }, session: child, parent: session }
      - { call: { tool: sms, arguments: { n: 3 } }, expect: deny, reasons: [budget] }
      - { call: { tool: search } }
      - { message: { text: again } }
      - { call: { tool: sms, arguments: { n: 3 } } }
      - { call: { tool: search }, expect: deny, reasons: [budget] }
      - { call: { tool: search }, session: another }
      - { call: { tool: ship } }
      - { call: { tool: print }, session: theirs, user: other }
      - { call: { tool: print }, expect: deny, reasons: [postage] }

  - name: tokens, for a turn and for a user
    steps:
      - { message: { text: go }, tokens: 600 }
      - { call: { tool: ping }, tokens: 400 }
      - { call: { tool: ping }, tokens: 1, expect: deny, reasons: [tokens] }
      - { output: { text: sorry }, tokens: 3000 }
      - { message: { text: again } }
      - { call: { tool: ping }, tokens: 999 }
      - { message: { text: more }, session: second, expect: deny, reasons: [daily-tokens] }
      - { wait: 25h }
      - { message: { text: more }, session: second }

  - name: time, for a turn and for a tool
    steps:
      - { message: { text: go } }
      - { call: { tool: crunch } }
      - { wait: 59s }
      - { result: {} }
      - { call: { tool: crunch } }
      - { wait: 2s }
      - { result: {} }
      - { call: { tool: crunch }, expect: deny, reasons: [budget] }
      - { wait: 9m }
      - { call: { tool: ping }, expect: deny, reasons: [time] }

  - name: a rule sees a large integer whole, and a breaker cools down
    steps:
      - { call: { tool: big, arguments: { n: 9007199254740992 } } }
      - { call: { tool: big, arguments: { n: 9007199254740993 } }, expect: deny, reasons: [exact] }
      - { call: { tool: big, arguments: { n: 9007199254740993.0 } }, expect: deny, reasons: [exact] }
      - { call: { tool: ping }, expect: deny, reasons: [breaker] }
      - { wait: 6m }
      - { call: { tool: ping } }
