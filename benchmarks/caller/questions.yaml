# Model-written and model-labelled. Nothing in the caller was tuned on these: tune on tuning_questions.yaml instead.
# For each business: a topic, the caller's answer, and ways in which an agent might ask for it.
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
