"""How a folder of documents becomes passages, and the words by which those are found."""
