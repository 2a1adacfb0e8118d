"""All that exists only for the files and habits of See et al.'s code."""
