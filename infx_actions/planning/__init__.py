"""What should run?"""
