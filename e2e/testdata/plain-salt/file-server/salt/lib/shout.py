def loud(text):
    print("{ noise")
    return __utils__["letters.upper"](text)
