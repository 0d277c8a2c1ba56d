"""Is this change sound?"""
