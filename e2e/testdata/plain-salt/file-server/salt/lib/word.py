def get():
    return "from a linked folder"
