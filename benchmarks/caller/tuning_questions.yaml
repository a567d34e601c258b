# Model-written and model-labelled. The caller's thresholds and weights were chosen on these.
hotel:
  name: [Sam Taylor., "Who's this I'm talking to?", "Sure. Can I get your name?", "Who will the room be for?"]
  check-in date: [June tenth., "When do you arrive?", "What day are you checking in?", "When does your stay begin?"]
  length of stay: [Three nights., "How long will you be with us?", "For how many nights?", "How many days are you staying?"]
  room type: [A double with a sea view., "Single or double?", "What sort of room were you after?", "Would you like a suite or a standard?"]
  loyalty number: ["Seven seven one, four two.", "Do you have a rewards number?", "What's your membership number?", "Are you in our points program?"]
  budget: [Two hundred dollars., "How much are you looking to spend?", "What's your price range?", "What's the most you'd pay per night?"]
  phone number: [202-555-0142., "What's a good callback number?", "Which line can I reach you at?", "How can the front desk contact you?"]
  number of guests: [Two adults., "How many are traveling?", "Will it be just you?", "And how many in your party?"]
  parking: ["Yes, one car.", "Will you need a space in our garage?", "Are you driving here?"]
vet:
  owner's name: [Ana Ruiz., "And who am I talking to?", "Can I have your name, please?"]
  pet's name: [Biscuit., "What's your dog called?", "And the little one's name?"]
  breed: [A golden retriever., "What kind of dog is he?", "What type of animal are we seeing?"]
  age of the pet: [Six years old., "How old is he?", "Is he a puppy or an adult?"]
  symptoms: [He keeps limping., "What seems to be wrong with him?", "What have you noticed?", "Why are you bringing him in?", "What's bothering him today?"]
  weight: [Thirty kilos., "How heavy is he?", "About how many pounds?"]
  vaccinations: [They are up to date., "Has he had his shots?", "When was his last rabies booster?"]
  medication: [None at the moment., "Is he taking any pills?", "Is he on any prescriptions?"]
  appointment time: [Friday at ten., "When can you bring him by?", "Do mornings or evenings work better?", "Which slot should I book?"]
bank:
  full name: [Lee Wong., "Who is the account holder?", "Please say your first and last name."]
  account number: ["Four four one, nine two.", "Which account is this about?", "Read me the digits on your statement."]
  amount: [Fifty dollars., "How much would you like to send?", "What sum are we transferring?"]
  recipient: [My sister Kim., "Who is the money going to?", "Who do you want to pay?"]
  date of birth: ["May first, nineteen eighty.", "Please confirm your birthday.", "What year were you born?"]
  mother's maiden name: [Fischer., "What was your mom's last name before she married?"]
  address: [Nine Oak Road., "Where should we mail the new card?", "What's your current residence?"]
  employer: [Acme Steel., "Where do you work?", "Which company pays your salary?"]
  income: [Forty thousand a year., "How much do you earn?", "What is your annual salary?"]
plumber:
  reason for calling: [My kitchen tap is leaking., "Thanks for calling Acme. How may I assist?", "What's the trouble?", "Tell me why you're calling.", "What do you need done?"]
  urgency: [It can wait until tomorrow., "Is this an emergency?", "Do you need someone right away?"]
  address: [Ten Mill Lane., "Where's the property?", "Where is the technician going?"]
  own or rent: [I own it., "Are you the homeowner?", "Are you a tenant there?"]
  email: [Jo at example dot com., "Where do I send the invoice electronically?", "Do you have an e-mail?"]
  how you heard about us: [From a friend., "Who referred you?", "How did you find us?"]
  gate code: [One two one two., "Is there a code to get in?", "How does our plumber get access?"]
  payment: [Cash., "How do you want to take care of the fee?", "Are you paying by card?"]
airline:
  passenger name: [Omar Haddad., "Who is flying?", "How does it read on your passport, first and last?"]
  departure city: [Boston., "Where are you leaving from?", "Which airport do you want to fly out of?"]
  destination: [Lisbon., "Where are you off to?", "And flying into which city?"]
  travel date: [October second., "When are you hoping to leave?", "I have Lisbon as the destination. For what day?"]
  number of bags: [Two suitcases., "How many pieces are you checking?", "Any luggage?"]
  seat: [By the window., "Aisle okay, or something different?", "Where on the plane do you like to be?"]
  booking reference: ["K, seven, Q, two, P.", "What's the six character code on your ticket?", "Do you have your record locator?"]
  meal: [Vegan., "What would you like to eat on board?", "Chicken or pasta?"]
recruiter:
  name: [Ines Moreau., "Who has applied?", "Remind me who this is?"]
  current job: [I am a nurse., "What do you do for a living?", "What's your role at the moment?"]
  years in the field: [Eight years., "How long have you been doing that?", "How much time have you spent in the profession?"]
  salary: [Seventy thousand dollars., "What pay are you looking for in this job?", "How much would you expect to make?"]
  start date: [The first of May., "How soon could you join us?", "When would you be free to begin the job?"]
  education: [A bachelor's degree., "What did you study?", "Did you go to college?"]
  languages: [French and English., "What do you speak?", "Are you bilingual?"]
  reason for leaving: [The commute is too long., "Why are you looking for a new job?", "What makes you want a change?"]
pharmacy:
  patient name: [Carl Jensen., "Who is the prescription for?", "Whose medication is it?"]
  medication: [Lisinopril., "What do you need refilled?", "Which drug is it?"]
  dose: [Ten milligrams., "What strength is it?", "How much do you take?"]
  doctor: [Doctor Rao., "Who prescribed it?", "Who is your physician?"]
  prescription number: ["Six six one, two nine.", "Read me the digits on the bottle.", "What's the R X on the label?"]
  pickup time: [Around five p.m., "When will you come for your medication?", "How soon do you need it?"]
  store: [The one on Park Avenue., "Which branch do you use?", "Where will you collect it?"]
  date of birth: ["July ninth, nineteen fifty.", "I need the patient's birthday.", "And he was born when?"]
internet provider:
  account holder: [Mia Novak., "Whose name is on the bill?", "Who am I helping today?"]
  problem: [The connection keeps dropping., "What's happening with your router?", "What can I sort out for you?"]
  when it started: [Since yesterday., "How long has this been going on?", "When did you first see the problem?"]
  router model: [A Netgear Nighthawk., "What brand is the box?", "Which equipment do you have?"]
  lights: [One is blinking red., "What color is showing on the front of the router?", "Is anything flashing?"]
  number of devices: [About six., "How many things are connected?", "How many phones and laptops use it?"]
  service address: [Five Birch Drive., "Where is the service installed?", "Where should the engineer go?"]
  PIN: [Four nine two one., "What's your four digit passcode?", "Please give me the security code on the account."]
clinic:
  name:
    - Maria Lopez.
    - May I ask who I have on the line?
    - Great. Let's start with the patient's name.
    - And whose name shall I put on the appointment?
    - Before we go on, could you tell me what you're called?
  date of birth:
    - March third, nineteen sixty.
    - To find your chart, I just need your birth date.
    - Thanks, Maria. On what date were you born?
    - For security, please verify your date of birth.
    - And the D O B, month first please?
  phone number:
    - Five five five, zero one four two.
    - If we get cut off, what number should I ring?
    - Is there a mobile where we can send the reminder?
    - I have your birthday now. Next I need a contact number.
    - How do we get hold of you by telephone?
  reason for the visit:
    - I have a sore tooth.
    - What would you like the dentist to look at?
    - Can you describe your symptoms for me?
    - Why do you need to be seen?
    - Okay. And the purpose of the appointment is?
  insurance:
    - Blue Cross.
    - Which company covers your dental care?
    - Will you be using any insurance for this visit?
    - Who should we send the claim to?
    - Please tell me the name of your health insurer.
  preferred day:
    - Tuesday, please.
    - We have openings all next week. What suits you best?
    - Is there a particular day you had in mind?
    - When shall I put you down for?
    - How soon were you hoping to be seen?
  allergies:
    - Only penicillin.
    - Are you allergic to anything?
    - Have you ever had a bad reaction to a medicine?
    - Any allergies that the doctor should know about?
restaurant:
  name:
    - Tom Becker.
    - Lovely. Who should I make the reservation for?
    - Could I grab a name for the table?
    - And you are Mister?
  party size:
    - Four people.
    - How many of you will there be?
    - Sure thing. For how many diners?
    - What size of table do you need?
    - How many seats should I hold?
  time:
    - Seven thirty.
    - Around what hour would you like to eat?
    - And when should we expect you that evening?
    - The kitchen closes at ten. What time were you thinking?
  dietary requirements:
    - One of us is vegetarian.
    - Is there any food that your guests can't eat?
    - Does anyone follow a special diet?
    - Should the chef know about any restrictions?
  seating preference:
    - Outside on the terrace.
    - Would you rather be indoors or outdoors?
    - Where would you like to sit?
    - Do you prefer a booth, the bar or the patio?
  occasion:
    - It's our anniversary.
    - Are you celebrating something?
    - Is it a special occasion?
    - May I ask what the event is?
  email:
    - Tom at example dot com.
    - Which inbox should the confirmation go to?
    - I can send you the menu. What's a good email for you?
    - Please give me your email address.
garage:
  make and model of the car:
    - A Honda Civic.
    - What kind of vehicle is it?
    - What do you drive?
    - Which car will you be bringing in?
  mileage:
    - About sixty thousand miles.
    - How many miles are on it?
    - What does the odometer say?
    - Roughly how far has it been driven?
  licence plate:
    - Seven, K, L, M, two two four.
    - Can you read me the number plate?
    - What's the registration of the vehicle?
    - I'll need the license plate for the work order.
  problem:
    - The brakes are squeaking.
    - So what's wrong with it?
    - Tell me about the issue you're having.
    - What needs fixing?
    - What sort of trouble has the car been giving you?
  address:
    - Forty two Elm Street.
    - Where should the tow truck pick it up?
    - What's your home address?
    - We can collect it. Whereabouts are you?
  zip code:
    - Nine four one one zero.
    - And the zip for that address?
    - Could I get your five digit postal code?
    - Which post code is that in?
  payment method:
    - By credit card.
    - How will you be settling the bill?
    - Will that be check, cash or credit?
    - What form of payment do you plan to use?
  last name:
    - Okafor.
    - What surname is the account under?
    - Could I have your family name, please?
    - I've got your first name. And the last?
shop:
  order number:
    - Eight eight three, one nine.
    - Can you read me the digits at the top of your receipt?
    - Let me look that up. What's the order I D?
    - Do you have the number of the order handy?
  item:
    - A blue wool sweater.
    - Which product is this about?
    - What was it that you bought?
    - What are you sending back?
  reason for the return:
    - It's too small.
    - Why would you like to return it?
    - I'm sorry to hear that. Was something the matter with it?
    - May I ask why it didn't work out?
  refund or exchange:
    - A refund, please.
    - Would you like your money back, or a replacement?
    - Do you want to swap it or be refunded?
    - We can offer store credit or an exchange. Which would you prefer?
  purchase date:
    - Last Friday.
    - When did you buy it?
    - How long ago was the order placed?
    - On what day did you make the purchase?
  size:
    - Medium.
    - What size do you normally wear?
    - Was that a small, a medium or a large?
    - Which size is on the label?
  phone number:
    - Two zero two, five five five, zero one nine nine.
    - What's the telephone number on the account?
    - In case the courier needs to call, what number should they dial?
    - Can I take a daytime number for you?
    - Finally, a number for text updates, please.
  name:
    - Priya Shah.
    - With whom do I have the pleasure of speaking?
    - First things first, what's your full name?
    - Please state your name as it appears on the order.
    - Sorry, who did you say was calling?
music school:
  name:
    - Helen Okafor.
    - And who is the parent or guardian?
    - Good morning, Riverside Music. Who's calling, please?
    - I'll set up a record. What do I call you?
  child's name:
    - Oliver.
    - And what's the little one called?
    - Thanks, Helen. Could you give me your son's name?
    - Who will be taking the lessons?
  instrument:
    - The violin.
    - What would he like to learn?
    - Is it for piano, guitar or drums?
    - I've noted his age. What does he want to play?
  child's age:
    - Nine years old.
    - How old is he now?
    - Is he a teenager, or younger than that?
    - Roughly what age would he be?
  experience:
    - He is a complete beginner.
    - Has he had any lessons before?
    - Tell me what level he's at.
    - How long has he been playing?
  online or in person:
    - At the school, please.
    - Would he come to the studio, or join by video?
    - We also teach remotely. Which would you prefer?
    - Do you want face to face classes?
  phone number:
    - Five five five, zero one seven seven.
    - The teacher will call to say hello. Which number is best?
    - Can I take a cell for you?
    - Where can we text you if a class is canceled?
  lesson time:
    - Friday afternoon.
    - When could you bring him in?
    - We're open until six every day. Which slot would you like?
    - Let me know what day is convenient.
    - What's your availability like this week?
movers:
  name:
    - Daniel Price.
    - Who is the quote for?
    - Happy to help with that. First and last name, please.
    - Sorry, I didn't ask who I'm talking with.
  current address:
    - Twelve Oak Street, Dayton.
    - Where are we picking up from?
    - And where do you live at the moment?
    - Please give me the address you're leaving.
  new address:
    - Forty Lake Road, Columbus.
    - And where are you moving to?
    - What's the destination?
    - Got the pickup. Where should the truck deliver everything?
  moving date:
    - June the ninth.
    - When is the big day?
    - Weekends fill up fast. Do you have a date in mind?
    - How soon do you need the crew?
  number of bedrooms:
    - Three bedrooms.
    - How big is the place?
    - How many rooms are we talking about?
    - Is it a studio, a one bed, or something larger?
  heavy items:
    - Just a piano.
    - Do you have anything especially bulky, like a safe or a pool table?
    - Is there any furniture that takes more than two people to lift?
    - Any oversized pieces we should plan for?
  email:
    - Dan at example dot com.
    - Where should I send the written estimate?
    - I'll need an email for the paperwork.
    - Which inbox should the contract go to?
  budget:
    - About two thousand dollars.
    - How much were you planning to pay?
    - We have three packages. Is there a figure you'd like to stay under?
    - What can you afford for the move?
    - Did you have a price in mind?
insurer:
  name:
    - Priya Nair.
    - Who is the policyholder?
    - I'm sorry to hear about the accident. Can I start with your full name?
    - With whom am I speaking?
  policy number:
    - Eight eight two, four one nine.
    - Could you read me the number at the top of your certificate?
    - Do you have your policy details handy?
    - I'll need the reference on your insurance card.
  date of the accident:
    - Last Monday.
    - When did this happen?
    - And what day was the collision?
    - How long ago was the crash?
  location of the accident:
    - On Main Street, by the bank.
    - Where did it take place?
    - Which road were you on at the time?
    - Thanks, I have the date. Whereabouts were you?
  vehicle:
    - A blue Honda Civic.
    - What were you driving?
    - Make and model, please.
    - Which of your cars was involved?
  damage:
    - The rear bumper is dented.
    - What state is the car in now?
    - Which parts need repairing?
    - Describe any dents or scratches for me.
  injuries:
    - Nobody was hurt.
    - Is everyone all right?
    - Did anybody need medical attention?
    - Before we talk about the car, was anyone injured?
  zip code:
    - Four five four, zero two.
    - To find a body shop near you, I need your postal code.
    - And the zip on the policy?
    - What's the postcode where you keep the car?
    - For verification, tell me your five digit zip.
florist:
  name:
    - George Hill.
    - Who is placing the order?
    - And your own name, sir?
    - May I have your surname for the receipt?
  recipient:
    - My sister, Anna.
    - Who are the flowers for?
    - And who's the lucky person?
    - Who will be receiving them?
  occasion:
    - It is her graduation.
    - What are we celebrating?
    - Is this for a birthday, an anniversary, or something else?
    - Lovely. Is it for a special event?
  kind of flowers:
    - Yellow tulips.
    - What would you like in the bouquet?
    - Does she prefer roses or lilies?
    - We have lots in season. Any favorite blooms?
  delivery address:
    - Nine Hill Court, Salem.
    - Where are they going?
    - Which street should the driver head to?
    - Tell me where she lives.
  delivery date:
    - This Saturday.
    - When should they arrive?
    - We deliver to that address daily. Which day do you want?
    - And when do you need them by?
  card message:
    - So proud of you.
    - What should the note say?
    - Would you like us to write a few words to go with them?
    - What shall I put on the card?
  payment method:
    - By Visa.
    - That comes to sixty dollars. How will you be paying?
    - Credit or debit?
    - How would you like to settle the bill?
    - And what are we charging this to?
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
