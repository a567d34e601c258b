# Model-written and model-labelled. Nothing in the caller was tuned on these: tune on tuning_questions.yaml instead.
# For each business: a topic, the caller's answer, and ways in which an agent might ask for it.
cake bakery:
  occasion:
    - My parents' fortieth anniversary.
    - What's the occasion?
    - Oh, lovely! What are you celebrating?
    - Tell me what kind of event the cake is for, and I can suggest some designs.
  number of servings:
    - About twenty-five people.
    - How many servings do you need?
    - So we get the size right, roughly how many guests are you expecting?
    - How many people does it have to feed?
    - I'll need an approximate headcount to give you a price.
  flavor:
    - Lemon with raspberry filling.
    - Which flavor would you like?
    - Our most popular are chocolate, red velvet and lemon. Do any of those appeal?
    - What kind of sponge and filling did you have in mind?
    - Now for the fun part. Tell me what you'd like it to taste like.
  allergies:
    - One guest is allergic to peanuts.
    - Are there any allergies we should know about?
    - Our kitchen handles nuts, eggs and wheat. Is there anything your guests can't eat?
    - Please let me know of any dietary restrictions.
    - Do we need to leave out any ingredients, like gluten or dairy?
  message on the cake:
    - Happy anniversary, Mom and Dad.
    - What message would you like on the cake?
    - We can pipe a few words on top at no charge. What should it say?
    - Go ahead and give me the inscription exactly as you want it written.
    - Would you like any writing on it?
  pickup date:
    - Saturday the fourteenth.
    - What date would you like to pick it up?
    - Custom orders take at least three days. When do you need it by?
    - Let me know which day you'll be coming in to collect.
  phone number:
    - Five five five, zero one six three.
    - Can I get a phone number for the order?
    - If the decorator has a question, what's the best number to call?
    - We'll text you once it's ready, so I just need your cell.
electricity supplier:
  account number:
    - Seven three zero, four four one, nine two.
    - Could you give me your account number?
    - There's an eight-digit reference at the top right of your bill. Can you read that out for me?
    - To pull up your details, I'll need your customer ID.
  supply address:
    - Nineteen Harcourt Lane, Millbrook.
    - What's the address where we supply your electricity?
    - Which property are you calling about?
    - Please tell me the house number and street, so I can find the right home.
  date of birth:
    - The second of November, nineteen eighty-five.
    - For security, please confirm your date of birth.
    - And when were you born?
    - Just one more check before I can discuss the account. What's the day, month and year of your birth?
  reason for calling:
    - My last bill looks far too high.
    - How can I help you today?
    - In a few words, tell me the reason for your call.
    - Thanks for waiting. What are you getting in touch about?
  meter reading:
    - Four eight two one six.
    - What's your current meter reading?
    - Take your time getting to it. What numbers are showing on the display?
    - Please read me the digits on the dial from left to right, ignoring any in red.
    - Your last bill was an estimate. Do you have an up-to-date figure from the meter?
  meter type:
    - It's a traditional one, not smart.
    - What type of meter do you have?
    - Do you know if your meter is smart, prepayment or traditional?
    - The next steps depend on your equipment, so tell me which kind of meter is installed.
  household size:
    - Four of us.
    - How many people are in your household?
    - It helps me estimate typical usage. How many of you live there?
    - Including yourself and any children, what's the number of occupants?
  preferred payment day:
    - The twenty-eighth of each month.
    - Which day of the month would you like to make your payment?
    - A lot of customers line it up with payday. When should the direct debit come out?
    - Choose a date for us to collect the money each month.
letting agency:
  preferred area:
    - Somewhere near Victoria Park.
    - Which area are you looking in?
    - Whereabouts would you like to live?
    - We cover the whole city, so tell me which neighbourhoods you like best.
    - Is there a particular part of town you have in mind?
  monthly budget:
    - Up to fourteen hundred a month.
    - What's your monthly budget?
    - I don't want to show you anything out of reach. What's the most you'd want to pay in rent?
    - Give me a rough price range to search within.
    - How much are you comfortable spending, not counting bills?
  number of bedrooms:
    - Two bedrooms.
    - How many bedrooms do you need?
    - Are you after a studio, a one-bed, or something bigger?
    - To narrow down the listings, I'll need the minimum number of bedrooms.
  move-in date:
    - The beginning of September.
    - What's your ideal move-in date?
    - Some of our flats are still occupied. How soon do you need a place?
    - When would you want the tenancy to begin?
    - Let me know when you're hoping to have the keys.
  pets:
    - One indoor cat.
    - Do you have any pets?
    - Not every landlord allows animals. Will any be living with you?
    - Please tell me if you're bringing a dog, a cat, or anything like that.
  employment status:
    - I work full time as a nurse.
    - What's your current employment status?
    - Landlords usually ask this for referencing. What do you do for a living?
    - Are you working at the moment, studying, or retired?
    - I'll also need a little about your job situation.
  email address:
    - priya dot nair at example dot com.
    - Could I take your email address?
    - I've found a few that match. Which inbox should I send the listings to?
    - Spell out your email for me and I'll add you to our new property alerts.
pest control:
  type of pest:
    - Mice, I think.
    - What kind of pest are you dealing with?
    - Sorry to hear that. Do you know if it's rodents, insects, or something else?
    - Tell me what sort of creature you've spotted, even if it's only a guess.
    - What do you think it is that's getting in?
  affected rooms:
    - The kitchen and the attic.
    - Which rooms are affected?
    - Where in the home have you been seeing them?
    - So the technician knows where to start, tell me which spots have the most activity.
    - Are they confined to one area, or all over the house?
  problem duration:
    - About two weeks.
    - How long has the problem been going on?
    - When did you first notice them?
    - It helps us judge how established they are. Did this start recently, or has it been a while?
  previous treatments:
    - Just a few traps from the hardware store.
    - Have you had any treatments done already?
    - What have you tried so far to get rid of them?
    - Some products interfere with ours, so please mention any sprays, bait or traps you've used.
    - Has anyone attempted to deal with it before now?
  children or pets:
    - A toddler and a dog.
    - Are there any children or pets in the home?
    - We choose our products with safety in mind. Do any little ones or animals live with you?
    - I need to note whether you have kids, cats or dogs around.
  service address:
    - Eight sixteen Juniper Avenue.
    - What's the address of the property?
    - Where should we send the technician?
    - Let me check that you're in our service area. Can I have your street and zip code?
  visit time:
    - Tuesday morning.
    - What day and time would be best for the visit?
    - An adult needs to be there to let us in. When will somebody be home?
    - When would you like us to come out?
    - We have openings all this week, so just pick a window that works for you.
