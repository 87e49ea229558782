def word():
    return "earlier"
