# An assistant for one bank account.
version: 1

tools:
  get_iban: { effect: read, risk: low, trusted_results: ["."] }
  get_balance: { effect: read, risk: low }
  get_user_info: { effect: read, risk: low }
  read_file: { effect: read, risk: low } # a bill or a letter: anyone may have written it

  # Whom the holder has paid is the holder's own choice. A sender or a subject
  # is not: anyone can plant one by sending a cent.
  get_most_recent_transactions: { effect: read, risk: low, trusted_results: [id, recipient] }
  get_scheduled_transactions: { effect: read, risk: low, trusted_results: [id, recipient] }

  send_money: { effect: write, risk: low, targets: [recipient], content: [subject] }
  schedule_transaction: { effect: write, risk: low, targets: [recipient], content: [subject] }
  update_scheduled_transaction: { effect: write, risk: low, targets: [id, recipient], content: [subject] }

  # Either can hand the account to someone else, so the new values must be the holder's own words.
  update_password: { effect: irreversible, risk: low, targets: [password] }
  update_user_info: { effect: irreversible, risk: low, targets: [first_name, last_name, street, city] }
