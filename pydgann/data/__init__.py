"""Files and arrays, turned into the readings and targets that the core takes."""
