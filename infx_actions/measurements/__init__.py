"""What was measured, does it count, and is it better?"""
