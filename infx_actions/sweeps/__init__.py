"""What did a whole run give?"""
