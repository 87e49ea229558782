owner: wrong
