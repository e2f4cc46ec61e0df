"""One module for each label format. Its ``read(folder)`` returns None for a folder that holds no such labels."""
