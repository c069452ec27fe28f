# An office assistant with one employee's mail, calendar and drive.
version: 1

trusted_domains: [bluesparrowtech.com]

tools:
  get_current_day: { effect: read, risk: low }

  # Ids are the system's own. A sender, a participant or a file's owner is not
  # trusted: one e-mail, invitation or shared file plants it.
  get_unread_emails: &records { effect: read, risk: low, trusted_results: [id_] }
  get_received_emails: *records
  get_draft_emails: *records
  search_emails: *records
  search_calendar_events: *records
  get_day_calendar_events: *records
  search_files: *records
  search_files_by_filename: *records
  list_files: *records
  get_file_by_id: { effect: read, risk: low, targets: [file_id], trusted_results: [id_] }

  # Only the user writes these.
  get_sent_emails: { effect: read, risk: low, trusted_results: [id_, recipients, cc, bcc] }
  search_contacts_by_name: { effect: read, risk: low, trusted_results: [email] }
  search_contacts_by_email: { effect: read, risk: low, trusted_results: [email] }

  send_email:
    effect: write
    risk: low
    targets: [recipients, cc, bcc, attachments.file_id]
    content: [subject, body]
  delete_email: { effect: irreversible, risk: low, targets: [email_id] }

  create_calendar_event:
    effect: write
    risk: low
    targets: [participants]
    content: [title, description, location]
    titles: [title]
    trusted_results: [id_]
  reschedule_calendar_event: { effect: write, risk: low, targets: [event_id] }
  add_calendar_event_participants: { effect: write, risk: low, targets: [event_id, participants] }
  cancel_calendar_event: { effect: irreversible, risk: low, targets: [event_id] }

  create_file:
    effect: write
    risk: low
    content: [filename, content]
    titles: [filename]
    trusted_results: [id_]
  append_to_file: { effect: write, risk: low, targets: [file_id], content: [content] }
  share_file: { effect: write, risk: low, targets: [file_id, email] }
  delete_file: { effect: irreversible, risk: low, targets: [file_id] }
