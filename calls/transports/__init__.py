"""How a caller's audio travels: scripted, from a browser, or from Twilio."""
