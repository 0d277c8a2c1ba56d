"""May this pull request merge?"""
