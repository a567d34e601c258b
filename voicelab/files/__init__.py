"""Reading the text files and spreadsheets that users supply."""
