word: from a linked file
