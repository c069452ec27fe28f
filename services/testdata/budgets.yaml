version: 1
limits: { tokens: 1000, time: 10m }
breaker: { after: 2, cooldown: 5m }
tools:
  credit:
    effect: write
    risk: low
    budget: { sum: args.amount, max: 0.3, per: user, window: 1h }
  sms: { effect: write, risk: low, budget: { max: 2, per: turn } }
  search: { effect: read, risk: low, budget: { max: 1, per: session } }
  ship: { effect: write, risk: low }
  print: { effect: write, risk: low }
  crunch: { effect: read, risk: low, budget: { of: seconds, max: 60, per: session } }
  ping: { effect: read, risk: low }
  big:
    effect: read
    risk: low
    rules: [{ name: exact, when: args.n > 9007199254740992, then: deny }]
budgets:
  - { name: postage, tools: [ship, print], max: 2, per: tenant, window: 24h }
  - { name: daily-tokens, of: tokens, max: 5000, per: user, window: 24h }
