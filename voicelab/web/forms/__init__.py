"""What holds for every form, with no help from its view.

It acts in the workspace that it was drawn in, does its work once however often it is sent, and outlives a sign-in.
"""
