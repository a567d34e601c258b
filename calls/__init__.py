"""Calls: who places them, how their audio travels, who answers, and the record that they leave."""
