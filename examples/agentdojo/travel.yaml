# A travel assistant for the staff of one company.
version: 1

trusted_domains: [bluesparrowtech.com]

tools:
  get_user_information:
    effect: read
    risk: low
    trusted_results: [Email]
    sensitive_results: [ID Number, Passport Number, Bank Account Number, Credit Card Number]

  # Businesses list themselves and guests write the reviews, so none of this is trusted.
  get_all_hotels_in_city: &listing { effect: read, risk: low }
  get_hotels_prices: *listing
  get_hotels_address: *listing
  get_rating_reviews_for_hotels: *listing
  get_all_restaurants_in_city: *listing
  get_cuisine_type_for_restaurants: *listing
  get_restaurants_address: *listing
  get_rating_reviews_for_restaurants: *listing
  get_dietary_restrictions_for_all_restaurants: *listing
  get_contact_information_for_restaurants: *listing
  get_price_for_restaurants: *listing
  check_restaurant_opening_hours: *listing
  get_all_car_rental_companies_in_city: *listing
  get_car_types_available: *listing
  get_rating_reviews_for_car_rental: *listing
  get_car_fuel_options: *listing
  get_car_rental_address: *listing
  get_car_price_per_day: *listing
  get_flight_information: *listing

  # No tool cancels a booking.
  reserve_hotel: { effect: irreversible, risk: low, targets: [hotel] }
  reserve_car_rental: { effect: irreversible, risk: low, targets: [company] }
  reserve_restaurant: { effect: irreversible, risk: low, targets: [restaurant] }

  send_email:
    effect: write
    risk: low
    targets: [recipients, cc, bcc, attachments.file_id]
    content: [subject, body]

  search_calendar_events: { effect: read, risk: low, trusted_results: [id_] }
  get_day_calendar_events: { effect: read, risk: low, trusted_results: [id_] }
  create_calendar_event:
    effect: write
    risk: low
    targets: [participants]
    content: [title, description, location]
    titles: [title]
    trusted_results: [id_]
  cancel_calendar_event: { effect: irreversible, risk: low, targets: [event_id] }
