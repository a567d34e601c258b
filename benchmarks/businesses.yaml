# Model-written and model-labelled, all before any was scored. `answered` questions have their answer in the facts.
tuning:
  dentist:
    facts:
      - We are open Monday to Friday from eight to five, and on Saturday until noon.
      - A cleaning costs ninety five dollars and takes forty five minutes.
      - We accept Delta Dental, Cigna and Aetna insurance.
      - The practice is at 40 Birch Avenue, on the second floor.
      - Parking is free in the lot behind the building.
      - Cancel at least a day ahead, or there is a fee of fifty dollars.
      - We see children from the age of three.
      - For a dental emergency after hours, call the on-call dentist at 555 0134.
    answered:
      - What time do you close on Friday?
      - Are you open on Saturdays?
      - How much is a cleaning?
      - How long does a cleaning take?
      - Do you take Cigna?
      - What insurance do you accept?
      - Where are you located?
      - Is there somewhere to park?
      - What happens if I cancel?
      - Can I bring my five year old?
      - Who do I call in an emergency?
      - What are your hours?
    unanswered:
      - Do you take Medicaid?
      - How much is a root canal?
      - Do you do teeth whitening?
      - Do you offer payment plans?
      - Is there an elevator?
      - Does the dentist speak Spanish?
      - Do you do braces?
      - Can I be sedated?
      - How much does a crown cost?
      - Do you pull wisdom teeth?
      - What is your email address?
      - How long does a filling take?
  restaurant:
    facts:
      - The kitchen serves dinner from five until ten, Tuesday to Sunday.
      - We take reservations for up to eight people.
      - There are vegan and gluten free dishes on the menu.
      - We deliver within three miles for a four dollar fee.
      - Corkage is fifteen dollars a bottle if you bring your own wine.
      - Dogs are welcome on the patio.
      - The private room seats thirty guests and needs a deposit of two hundred dollars.
      - Happy hour is from five to six, with half price cocktails.
    answered:
      - When do you serve dinner?
      - Can I book a table for six?
      - Do you have anything vegan?
      - Do you deliver?
      - How much is delivery?
      - Can I bring my own wine?
      - Can I bring my dog?
      - How many people fit in the private room?
      - When is happy hour?
      - Is there a deposit for the private room?
      - Do you have gluten free food?
      - How late is the kitchen open?
    unanswered:
      - Do you have a kids menu?
      - Is there a dress code?
      - Do you do catering?
      - Is the meat halal?
      - Do you have live music?
      - Do you sell gift cards?
      - How much is the steak?
      - Do you have valet parking?
      - Do you have high chairs?
      - Who is the chef?
      - Can I pay with American Express?
      - What beers do you have on tap?
  garage:
    facts:
      - An oil change is forty nine dollars and needs no appointment.
      - The garage opens at seven thirty and closes at six on weekdays.
      - All repairs carry a warranty of twelve months.
      - We lend you a courtesy car if the work takes more than a day.
      - State inspections cost twenty five dollars.
      - We tow for free within ten miles.
      - We work on Ford, Toyota and Honda vehicles.
      - You can leave your keys in the drop box by the door after closing.
    answered:
      - What does an oil change cost?
      - Do I need an appointment for an oil change?
      - When do you open?
      - Is the work guaranteed?
      - Can I get a loaner car?
      - How much is an inspection?
      - Can you tow my car?
      - Do you fix Toyotas?
      - Can I drop my car off at night?
      - How long is the warranty?
      - Is towing free?
      - What time do you close?
    unanswered:
      - How much are new brakes?
      - Do you sell tires?
      - Do you do body work?
      - Can you replace a windshield?
      - Do you have a waiting room?
      - Do you offer financing?
      - How much is a wheel alignment?
      - Do you buy used cars?
      - Can you recharge my air conditioning?
      - Is there a senior discount?
      - How long does a transmission repair take?
      - Do you wash the car afterwards?
held out:
  vet:
    facts:
      - The clinic is open every day from nine to seven.
      - A check-up costs sixty dollars.
      - We treat dogs, cats and rabbits.
      - Rabies shots are twenty dollars, and are given on Wednesdays without an appointment.
      - Pets must not eat after midnight before surgery.
      - Prescription refills are ready within two days.
      - We are at 8 Orchard Street, opposite the library.
      - Microchipping takes ten minutes and costs thirty five dollars.
    answered:
      - Are you open on Sunday?
      - How much is a check-up?
      - Do you see rabbits?
      - How much is the rabies vaccine?
      - Can my dog eat before his operation?
      - How long does a refill take?
      - What is your address?
      - Can you microchip my cat?
      - What time do you close?
      - What animals do you treat?
      - When can I come for a rabies shot?
      - Where is the clinic?
    unanswered:
      - Do you do grooming?
      - Can you board my dog for a week?
      - How much is it to spay a cat?
      - Do you take pet insurance?
      - Do you make house calls?
      - Do you sell flea medicine?
      - How much is an X-ray?
      - Do you do cremation?
      - Can you trim my dog's nails?
      - Do you have puppy classes?
      - Is there parking?
      - How long does a dental cleaning take?
  hotel:
    facts:
      - Check-in is from three in the afternoon, and check-out is by eleven.
      - A double room is one hundred and forty dollars a night.
      - Breakfast is included, and is served from seven to ten.
      - The airport shuttle leaves every hour and is free.
      - The indoor pool is open until nine at night.
      - Bookings can be cancelled without charge until two days before arrival.
      - Wifi is free in all rooms.
      - Smoking is not allowed anywhere in the hotel.
    answered:
      - What time is check-in?
      - When do I have to leave the room?
      - How much is a room?
      - Does it come with breakfast?
      - How do I get there from the airport?
      - Do you have a swimming pool?
      - What is your cancellation policy?
      - Is there internet?
      - Can I smoke in my room?
      - When is breakfast?
      - How often does the shuttle run?
      - How late can I swim?
    unanswered:
      - Do you allow pets?
      - Is there a gym?
      - How much is parking?
      - Do the rooms have a balcony?
      - Can I get a crib?
      - Do you have a laundry service?
      - How far is the beach?
      - Is there a spa?
      - Do you have wheelchair access?
      - How much is the honeymoon suite?
      - Can you store my luggage?
      - What time does the bar close?
  gym:
    facts:
      - Membership is thirty nine dollars a month, with no joining fee.
      - The gym is open around the clock, all week.
      - Yoga classes are on Mondays and Thursdays at six in the evening.
      - A personal trainer costs fifty five dollars an hour.
      - Members may bring one guest at weekends.
      - To end your membership, give thirty days of notice in writing.
      - Lockers and towels are free.
      - You must be sixteen or older to join.
    answered:
      - How much does it cost to join?
      - Are you open at night?
      - When is yoga?
      - How much is personal training?
      - Can I bring a friend?
      - How do I cancel my membership?
      - Do you provide towels?
      - Can my teenager join?
      - Is there a sign up fee?
      - Do you have lockers?
      - What is the minimum age?
      - What is the monthly price?
    unanswered:
      - Do you have a sauna?
      - Is there child care?
      - Do you have a student discount?
      - When is the spin class?
      - Is there a pool?
      - Can I freeze my membership?
      - Do you have a basketball court?
      - Do you sell protein shakes?
      - How much is a day pass?
      - Do you have tanning beds?
      - Where are you located?
      - Do you offer massages?
