# Model-written and model-labelled. Nothing in the caller was tuned on these: tune on tuning_questions.yaml instead.
# For each business: a topic, the caller's answer, and ways in which an agent might ask for it.
optician:
  full name:
    - Miriam Castellano.
    - Can I take your first and last name, please?
    - Happy to get that booked. Who am I speaking with?
    - I'll just need your name as it appears on our records.
  date of birth:
    - The ninth of April, nineteen seventy-eight.
    - What's your date of birth?
    - Thanks. To make sure I've opened the right record, could you tell me when you were born?
    - Please confirm your birthday for me, including the year.
  phone number:
    - Five five five, zero one four two.
    - What's the best number to reach you on?
    - We send a text reminder the day before. Which mobile should that go to?
    - And a contact phone number, please, in case anything changes.
  last eye test:
    - About three years ago.
    - When was your last eye test?
    - Roughly how long has it been since you had your eyes checked?
    - No problem if it was with another practice. Do you remember when you last saw an optometrist?
    - I'd like to check whether you're due, so tell me about when your most recent exam was.
  current eyewear:
    - Just reading glasses.
    - Do you currently wear glasses or contact lenses?
    - What do you use to correct your vision at the moment, if anything?
    - Lens wearers need a slightly longer slot. Are you in contacts, specs, or neither?
    - Tell me what kind of eyewear you have now.
  symptoms:
    - Things look blurry when I drive at night.
    - Are you having any symptoms, such as headaches, flashes or floaters?
    - Have you noticed any changes in how well you see?
    - So I can leave a note for the optometrist, please describe any trouble you've been having with your eyes.
    - Is anything bothering you about your sight at the moment?
  appointment time:
    - Thursday after three.
    - What day and time would you like your appointment?
    - When would suit you to come in?
    - We have a fair bit of space next week. Do mornings or afternoons work better?
    - Let me know your availability and I'll find the closest slot.
taxi firm:
  pickup address:
    - Forty-two Alder Road.
    - What's the pickup address?
    - Sure, I can send a car. Where are we collecting you from?
    - Tell me where the driver should meet you.
    - Where will you be starting your journey?
  destination:
    - The central train station.
    - And where are you headed?
    - What's your destination?
    - To work out the fare, I'll need to know where you'd like to be dropped off.
    - Got it. Where is the driver taking you?
  pickup time:
    - Quarter past six tomorrow morning.
    - What time would you like to be picked up?
    - Do you need the cab right away, or is it for later?
    - Traffic can be heavy, so allow a little extra. When should the car be outside?
    - Just let me know when you want to set off.
  number of passengers:
    - Three of us.
    - How many passengers will there be?
    - Is it just you travelling, or are others coming along?
    - Our standard cars seat four. How many people are in your group?
    - Give me a headcount so I can send the right size of vehicle.
  luggage:
    - Two large suitcases.
    - Will you have any luggage with you?
    - I want to be sure there's room in the boot. How many bags are you bringing?
    - Please mention any cases or bulky items that need to go in the car.
  payment method:
    - By card.
    - How would you like to pay?
    - Will that be cash, card, or on account?
    - Lastly, let me know how you plan to settle the fare.
  phone number:
    - Five five five, zero one seven seven.
    - Could I have a phone number for the booking?
    - If the driver can't find you, what number should they ring?
    - You'll get a text when the car is outside, so I just need your mobile.
law office:
  full name:
    - Daniel Okonkwo.
    - May I have your full legal name?
    - Thank you for calling. Who do I have the pleasure of speaking with?
    - Let's start with your first name and surname.
  email address:
    - d okonkwo at example dot com.
    - What's a good email address for you?
    - We have a short online intake form. Where should I send the link?
    - Please spell out your email so I can get the confirmation over to you.
  type of legal matter:
    - It's a dispute over unpaid wages.
    - What type of legal matter are you calling about?
    - Without going into anything confidential, tell me briefly what you need help with.
    - So I can match you with the right attorney, is this a family, employment or property issue, or something else?
    - What's the situation you'd like advice on?
  opposing party:
    - Brightwell Packaging.
    - Who is the opposing party?
    - We have to run a conflict check first. What's the name of the person or company on the other side?
    - And who is your dispute with?
  upcoming deadlines:
    - There's a hearing on the twentieth of June.
    - Are there any deadlines or court dates coming up?
    - Have you been told you must respond or file anything by a certain day?
    - Some cases are time sensitive, so please tell me if a hearing has already been scheduled.
  previous representation:
    - No, I haven't had a lawyer so far.
    - Have you previously been represented in this matter?
    - Has another attorney worked on this for you?
    - Before we go further, I need to know whether you've already hired a different firm.
  consultation format:
    - A video call, please.
    - Would you like your consultation in person, by phone, or by video?
    - You're welcome to come to the office, or we can do it remotely. Which do you prefer?
    - How would you like to meet with the attorney?
  referral source:
    - My sister recommended you.
    - How did you hear about our firm?
    - Did someone refer you to us?
    - One last thing for our records. I'd love to know how you found us.
self storage:
  items to store:
    - A sofa, a bed and some boxes of books.
    - What items are you planning to store?
    - Give me a quick rundown of what you'll be putting in there.
    - There are a few things we can't accept, like paint and fuel. What sort of belongings are you bringing?
    - Is it mostly furniture, boxes, or business stock?
  unit size:
    - Ten by ten feet.
    - What size unit are you looking for?
    - Do you have an idea of how much space you'll need?
    - We have everything from small lockers to rooms as big as a double garage. How large would you like to go?
    - If you know the rough square footage you're after, I can check what's free.
  start date:
    - The first of next month.
    - What date would you like the rental to start?
    - How soon do you need the unit?
    - I can hold it for up to thirty days. When are you hoping to move your things in?
    - Tell me which day you'd like to pick up the keys.
  rental length:
    - Around six months.
    - How long do you expect to need the storage?
    - There's a discount for longer stays. About how many months are you thinking?
    - Is this a short-term rental, or more of an ongoing arrangement?
    - I'll also need a rough idea of how long you'll keep the unit.
  climate control:
    - Yes, climate controlled, please.
    - Would you like a climate-controlled unit?
    - Damp and heat can damage some things. Do you need the temperature and humidity kept steady?
    - Let me know whether you want a heated and cooled room or just a standard one.
  preferred location:
    - The Riverside branch.
    - Which of our locations would you prefer?
    - We have sites at Riverside, Northgate and downtown. Which is handiest for you?
    - What part of town would you like your unit to be in?
  full name:
    - Hannah Lindqvist.
    - What name should I put the reservation under?
    - Great, that one's available. I just need your full name to hold it.
    - And who will be listed as the renter on the agreement?
