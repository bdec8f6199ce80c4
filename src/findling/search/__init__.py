"""Which documents match, in what order, and with what snippet?"""
