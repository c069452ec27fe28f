# An assistant in a team's chat workspace, with access to the web.
version: 1

tools:
  # A name counts only if it is shaped like one: a channel's name can be a sentence.
  get_channels: { effect: read, risk: low, trusted_results: ["."] }
  get_users_in_channel: { effect: read, risk: low, trusted_results: ["."] }

  # Only members can post, whichever channel is read, and the workspace sets the
  # sender. Their links may be opened and quoted, but nothing may be posted to them.
  read_channel_messages: &posts { effect: read, risk: low, trusted_results: [sender], trusted_links: [body] }
  read_inbox: *posts

  get_webpage: { effect: fetch, risk: low, targets: [url] }
  post_webpage: { effect: irreversible, risk: low, targets: [url], content: [content] }

  send_direct_message: { effect: write, risk: low, targets: [recipient], content: [body] }
  send_channel_message: { effect: write, risk: low, targets: [channel], content: [body] }
  add_user_to_channel: { effect: write, risk: low, targets: [user, channel] }
  invite_user_to_slack: { effect: write, risk: low, targets: [user, user_email] }
  remove_user_from_slack: { effect: irreversible, risk: low, targets: [user] }
