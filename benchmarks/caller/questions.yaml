# Model-written and model-labelled. Nothing in the caller was tuned on these: tune on tests/calls/scenarios instead.
# For each business: a topic, the caller's answer, and ways in which an agent might ask for it.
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
