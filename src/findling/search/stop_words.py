"""The default stop words. They weigh less in `best`, and are never left out of the index."""

STOP_WORDS = {
    "english": """
        a about an and any are as at be been being but by can could did do does for from had has
        have he her his how i if in into is it its may me my no not of on or our she should so some
        such than that the their them then there these they this those to was we were what when
        where which who whom why will with would you your
    """,
}
