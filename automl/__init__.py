"""Which classifier should I use on this table, and how sure can I be?"""
